import { checkUnattended } from "../unattended.mjs";
import { startQwen } from "./rig.mjs";

checkUnattended("Qwen Code", startQwen, {
  ready: /Type your message/,
  script: "[call=question]",
  waits: "question",
  wants: "Which database?",
  job: ["-p", "Fail [in=21000] [fail]"],
});
