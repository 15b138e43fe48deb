import path from "node:path";
import type { Home, HomeContext } from "../agent";
import { folderIfAgents } from "../shared/hooks/drop-in";
import type { Hook } from "../shared/hooks/hook";
import { HookedHome } from "../shared/hooks/hooked-home";
import { extensionFiles, NEEDS_POSIX_SHELL } from "../shared/hooks/scripts";

/** `PreToolUse` follows an approval, and `PostToolBatch` a refusal. */
const events = {
  UserPromptSubmit: "running",
  PermissionRequest: "asked",
  PreToolUse: "answered",
  PostToolBatch: "answered",
  SessionEnd: "ended",
};

const hookOf = ({ dir, namedDir, environment }: HomeContext): Hook => ({
  agentId: "qwen",
  gain: "Approvals show as waits.",
  cost: 'Each prompt and tool call takes up to 0.2 s longer, and Qwen Code may say "Extensions changed on disk" once. It applies from its next start.',
  refusal: NEEDS_POSIX_SHELL,
  findFolder: () => folderIfAgents(dir, namedDir === path.join(environment().userHome, ".qwen")),
  filesIn: (folder, reports) =>
    extensionFiles(folder, reports, { manifest: "qwen-extension.json", events, timeout: 5 }),
});

export const withHook = (home: Home, context: HomeContext): Home => new HookedHome(home, hookOf(context), context);
