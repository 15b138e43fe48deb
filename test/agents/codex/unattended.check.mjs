import { checkUnattended } from "../unattended.mjs";
import { startCodex } from "./rig.mjs";

checkUnattended("Codex", startCodex, {
  args: ["--no-daemon"],
  ready: /100% (context )?left/,
  command: "/plan",
  script: "[ask]",
  waits: "question",
  wants: "Which database?",
  job: ["exec", "--skip-git-repo-check", "Fail [in=21000] [error]"],
});
