import { checkUnattended } from "../unattended.mjs";
import { startClaude } from "./rig.mjs";

checkUnattended("Claude Code", startClaude, {
  args: ["--permission-mode", "default"],
  ready: /agent says/,
  script: "[tool]",
  waits: "approval",
  wants: "touch made.txt",
  job: ["-p", "Fail [in=21000] [error]"],
});
