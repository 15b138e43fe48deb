// The `vscode:uninstall` hook. The editor runs it with plain Node at its next start, and allows it five seconds.
import fs from "node:fs/promises";
import os from "node:os";
import { Bridge } from "./agents/claude/bridge/install";
import { bridgeFolder } from "./agents/claude/bridge/scripts";
import { Connections } from "./agents/shared/connections";
import { removeDropIn } from "./agents/shared/hooks/drop-in";
import { hooksFolder } from "./agents/shared/hooks/hook";
import { ShellCommand } from "./features/shell-command/shell-command";
import { errorMessage } from "./model/problem";
import { settingsCopyFile } from "./system/settings-copy";
import { stateFolder } from "./system/state-folder";

const stateDir = stateFolder();
const connections = new Connections(stateDir);

async function disconnect(file: string): Promise<void> {
  const connection = await connections.read(file);
  if (connection?.kind === "hook") await removeDropIn(connection.files, connection.madeFolders);
  if (connection?.kind === "bridge") {
    const bridge = new Bridge(connection.target, stateDir);
    if (await bridge.isConnected()) await bridge.apply("uninstall", await bridge.plan("uninstall"));
  }
  await fs.rm(file, { force: true });
}

/** What cannot be disconnected does no harm: a hook then writes nothing, and the bridge runs the user's own command. */
async function uninstall(): Promise<void> {
  for (const folder of [bridgeFolder(stateDir), hooksFolder(stateDir)])
    await fs.rm(folder, { recursive: true, force: true, maxRetries: 3 });
  for (const file of await connections.files())
    await disconnect(file).catch((error) => console.error(errorMessage(error)));
}

async function removeShellCommand(): Promise<void> {
  const command = new ShellCommand(stateDir, os.homedir(), process.env);
  await Promise.all([
    command.uninstall(),
    command.removeLaunchers(),
    fs.rm(settingsCopyFile(stateDir), { force: true }),
  ]);
}

void uninstall();
removeShellCommand().catch((error) => console.error(errorMessage(error)));
