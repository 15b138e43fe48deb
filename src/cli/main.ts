import { Command, CommanderError } from "commander";
import { version } from "../../package.json";
import { agents } from "../agents";
import { Engine } from "../engine/engine";
import { thisHost } from "../engine/host";
import { features } from "../features";
import { errorMessage } from "../model/problem";
import { SECOND } from "../model/time";
import { errorCode } from "../system/errors";
import { doctor, rescan, sessions, status, watch } from "./commands";
import { addCommonOptions, type CommonOptions, configurationFrom, USAGE_ERROR } from "./options";
import type { SearchOptions } from "./search";
import { statusLine } from "./status-line";

const ONE_LOOK_WAIT_MS = 12 * SECOND;

function define<Options>(
  parent: Command,
  name: string,
  description: string,
  run: (engine: Engine, options: Options & CommonOptions) => Promise<number>,
) {
  const command = parent.command(name).description(description);
  return command.action(async () => {
    const options = { ...command.optsWithGlobals<Options & CommonOptions>(), args: command.args };
    const host = thisHost(features, options.stateDir);
    // Only `watch` looks again, and so can use an answer that comes late.
    if (name !== "watch") host.system.identifyWaitMs = ONE_LOOK_WAIT_MS;
    process.exitCode = await run(new Engine(host, configurationFrom(options, agents)), options);
  });
}

const program = new Command("context-ring")
  .description("How full each coding agent's context is, which one needs you, and what it costs.")
  .version(version)
  .configureHelp({ showGlobalOptions: true })
  .exitOverride();
addCommonOptions(program, agents);

define(program, "sessions", "read what is new and list every session", sessions)
  .option("--cached", "list from the saved index, with stale marks, and change nothing")
  .option("--live", "list only the live sessions");
define(
  program,
  "status",
  "one short line for tmux or a prompt: the most urgent session, and how many need you",
  status,
);
define(program, "rescan", "read what is new and save the index, unless throttled or locked", rescan).option(
  "--force",
  "skip the throttle (never the lock)",
);
define(program, "usage", "add up tokens and API-equivalent cost", async (engine, options) =>
  (await import("./usage")).usage(engine, options),
)
  .option("--by <grouping>", "day (the default), week, month, project, model, agent or session")
  .option("--since <date>", "the first day, such as 2026-10-01")
  .option("--until <date>", "the last day")
  .option("--timezone <zone>", "such as Europe/Berlin (default: this machine's)")
  .option("--csv", "print CSV");
define(program, "watch", "follow the sessions and print each change", watch);
define<{ args: string[] }>(program, "inspect", "show what a session's context holds", async (engine, options) =>
  (await import("./inspect")).inspect(engine, options),
).argument("<id>", "as `sessions` prints it");
define<SearchOptions>(
  program,
  "search",
  "find a prompt or reply in any session, newest first",
  async (engine, options) => (await import("./search")).search(engine, options),
)
  .argument("<text>", "matched as it is, ignoring case")
  .option("--tools", "also look in tool calls and their results")
  .option("--limit <n>", "the most hits to list", "50");
define(program, "doctor", "say where it looked, what it found, and what to do about the rest", doctor);
define<{ args: string[] }>(program, "show", "print a session's conversation as Markdown", async (engine, options) =>
  (await import("./show")).show(engine, options),
).argument("<id>", "as `sessions` prints it");
const bridge = program.command("statusline").description("connect or disconnect Claude Code's status line");
define(bridge, "install", "put the bridge in front of your status line command", statusLine("install"));
define(bridge, "uninstall", "remove the bridge and restore what was there", statusLine("uninstall"));

// A reader such as `head` may leave before the end.
process.stdout.on("error", (error) => {
  if (errorCode(error) === "EPIPE") process.exit();
  console.error(`context-ring: the output cannot be written: ${errorMessage(error)}`);
  process.exit(1);
});

program.parseAsync().catch((error) => {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : USAGE_ERROR;
  else {
    console.error(`context-ring: ${errorMessage(error)}`);
    process.exitCode = 1;
  }
});
