import path from "node:path";
import type { Home, HomeContext } from "../agent";
import { folderIfAgents } from "../shared/hooks/drop-in";
import type { Hook } from "../shared/hooks/hook";
import { HookedHome } from "../shared/hooks/hooked-home";
import { extensionFiles, NEEDS_POSIX_SHELL } from "../shared/hooks/scripts";

/** `AfterAgent` is left out: the transcript shows a turn's end, and a hook that fails there repeats paid requests. */
const events = {
  SessionStart: "started",
  BeforeAgent: "running",
  Notification: "asked",
  AfterTool: "running",
  SessionEnd: "ended",
};

const hookOf = ({ dir, namedDir, environment }: HomeContext): Hook => ({
  agentId: "gemini",
  gain: "Approvals show as waits, and each session has a sign of life and a terminal to jump to.",
  cost: 'Gemini CLI shows "Executing Hook: context-ring" for about three seconds at each prompt and tool call, and each takes up to 0.1 s longer. It applies from its next start.',
  refusal: NEEDS_POSIX_SHELL,
  findFolder: () => folderIfAgents(dir, namedDir === path.join(environment().userHome, ".gemini")),
  filesIn: (folder, reports) =>
    extensionFiles(folder, reports, { manifest: "gemini-extension.json", events, timeout: 5000 }),
  provesLife: true,
  missesAnswers: true,
});

export const withHook = (home: Home, context: HomeContext): Home => new HookedHome(home, hookOf(context), context);
