import { Command, CommanderError } from "commander";
import { version } from "../../package.json";
import { agents } from "../agents";
import { Engine } from "../engine/engine";
import type { FeatureClass } from "../engine/feature";
import { thisHost } from "../engine/host";
import { errorMessage } from "../model/problem";
import { SECOND } from "../model/time";
import { errorCode } from "../system/errors";
import { doctor, rescan, sessions, status } from "./commands";
import { addCommonOptions, type CommonOptions, configurationFrom, USAGE_ERROR } from "./options";

const ONE_LOOK_WAIT_MS = 12 * SECOND;

/** Adds a command, under `parent` or at the top. `run` returns the exit code. */
export type Define = <Options>(
  name: string,
  description: string,
  run: (engine: Engine, options: Options & CommonOptions & { args: string[] }) => Promise<number>,
  parent?: Command,
) => Command;

/** Adds a feature's commands. What they need is imported on use, so that other commands do not load it. */
export type FeatureCommands = (define: Define, program: Command) => void;

export function runProgram(features: FeatureClass[], featureCommands: FeatureCommands[]): void {
  const program = new Command("context-ring")
    .description("How full each coding agent's context is, which one needs you, and what it costs.")
    .version(version)
    .configureHelp({ showGlobalOptions: true })
    .exitOverride();
  addCommonOptions(program, agents);

  const define: Define = (name, description, run, parent = program) => {
    const command = parent.command(name).description(description);
    return command.action(async () => {
      const options = { ...command.optsWithGlobals<Parameters<typeof run>[1]>(), args: command.args };
      const host = thisHost(features, options.stateDir);
      // Only `watch` looks again, and so can use an answer that comes late.
      if (name !== "watch") host.system.identifyWaitMs = ONE_LOOK_WAIT_MS;
      const engine = new Engine(host, configurationFrom(options, agents));
      process.exitCode = await run(engine, options).finally(() => engine.stopFeatures());
    });
  };

  define("sessions", "read what is new and list every session", sessions)
    .option("--cached", "list from the saved index, with stale marks, and change nothing")
    .option("--live", "list only the live sessions");
  define("status", "one short line for tmux or a prompt: the most urgent session, and how many need you", status);
  for (const addCommands of featureCommands) addCommands(define, program);
  define("rescan", "read what is new and save the index, unless throttled or locked", rescan).option(
    "--force",
    "skip the throttle (never the lock)",
  );
  define("doctor", "say where it looked, what it found, and what to do about the rest", doctor);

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
}
