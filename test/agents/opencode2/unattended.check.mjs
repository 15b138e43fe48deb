import { checkUnattended } from "../unattended.mjs";
import { startOpenCode2 } from "./rig.mjs";

checkUnattended("OpenCode 2", startOpenCode2, {
  ready: /Ask anything/,
  script: "[call=question]",
  waits: "question",
  wants: "Which database?",
  job: ["run", "Fail [in=21000] [fail]"],
});
