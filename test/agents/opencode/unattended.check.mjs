import { checkUnattended } from "../unattended.mjs";
import { startOpenCode } from "./rig.mjs";

checkUnattended("OpenCode", startOpenCode, {
  ready: /Ask anything/,
  script: "[call=question]",
  waits: "question",
  wants: "Which database?",
  job: ["run", "Fail [in=21000] [fail]"],
});
