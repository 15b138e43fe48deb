import { checkUnattended } from "../unattended.mjs";
import { startGemini } from "./rig.mjs";

checkUnattended("Gemini CLI", startGemini, {
  ready: /Type your message/,
  script: "[call=question]",
  waits: "question",
  wants: "Which database?",
  // A headless run does not record its error.
  error: /^$/,
  job: ["-p", "Fail [in=21000] [fail]"],
});
