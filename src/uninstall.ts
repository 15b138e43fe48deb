// The `vscode:uninstall` hook. The editor runs it with plain Node at its next start, and allows it five seconds.
// The wrapper stays in Claude Code's settings, which we edit only on request. Without its script it runs the user's command.
import fs from "node:fs";
import { bridgeFolder } from "./agents/claude/bridge/scripts";
import { stateFolder } from "./system/state-folder";

fs.rmSync(bridgeFolder(stateFolder()), { recursive: true, force: true, maxRetries: 3 });
