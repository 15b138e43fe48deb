import { checkUnattended } from "../unattended.mjs";
import { startCopilot } from "./rig.mjs";

checkUnattended("Copilot CLI", startCopilot, {
  ready: /measured 0 %/,
  script: "[call=shell]",
  waits: "approval",
  wants: "touch made.txt",
  job: ["-p", "Fail [in=21000] [fail]"],
});
