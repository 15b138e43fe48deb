import { Argument, CommanderError } from "commander";
import { version } from "../../package.json";
import { agents } from "../agents";
import type { FeatureClass } from "../engine/feature";
import { thisHost } from "../engine/host";
import { errorMessage } from "../model/problem";
import { SECOND } from "../model/time";
import { errorCode } from "../system/errors";
import { CliEngine } from "./cli-engine";
import { CliCommand } from "./command";
import { doctor, rescan } from "./commands";
import { addCommonOptions, type CommonOptions, parseChoice, parseCount, USAGE_ERROR, UsageError } from "./options";
import { printError } from "./output";
import type { SessionsOptions } from "./sessions";

const ONE_LOOK_WAIT_MS = 12 * SECOND;
/** These look again, and so can use an answer that comes late. */
const FOLLOWING_COMMANDS = ["watch", "top"];
const SHELLS = ["bash", "zsh", "fish"];

/** Adds a command, under `parent` or at the top. `run` returns the exit code. */
export type Define = <Options>(
  name: string,
  description: string,
  run: (engine: CliEngine, options: Options & CommonOptions & { args: string[] }) => Promise<number>,
  parent?: CliCommand,
) => CliCommand;

/** Adds a feature's commands. What they need is imported on use, so that other commands do not load it. */
export type FeatureCommands = (define: Define, program: CliCommand) => void;

const repeated = (value: string, earlier: string[] = []) => [...earlier, value];

function addSessions(define: Define): void {
  define<SessionsOptions>("sessions", "list the sessions, the most urgent first", async (engine, options) =>
    (await import("./sessions")).sessions(engine, options),
  )
    .option("--all", "in a terminal, also list the older ones")
    .option("--live", "only the live ones")
    .option("--project <project>", "only a project's, by its name or folder (repeatable)", repeated)
    .option("--agent <agent>", "only an agent's, such as claude (repeatable)", repeated)
    .option("--since <date>", "last active on or after that day: today, 7d, last-week, 2026-10, …")
    .option("--until <date>", "last active on or before that day")
    .option("--limit <n>", "at most so many", parseCount)
    .option("--cached", "list from the saved index, with stale marks, and change nothing")
    .examples({
      sessions: "what needs you, is live or is recent",
      "sessions --project . --all": "all of this repository's",
      "sessions --agent codex --since 7d": "a week of Codex",
    });
}

function addCompletion(program: CliCommand, open: (name: string, options: CommonOptions) => CliEngine): void {
  program
    .command("completion")
    .description("print the script that completes commands and ids in a shell")
    .addArgument(new Argument("<shell>", "your shell").choices(SHELLS).argParser((typed) => parseChoice(typed, SHELLS)))
    .examples({
      "completion fish | source": "for this shell only",
      "completion zsh > ~/.zfunc/_context-ring": "for every zsh, if that is in fpath",
    })
    .action(async (shell: string) => (await import("./completion")).printScript(shell));
  // The scripts call this one, with the words typed so far.
  program
    .command("complete", { hidden: true })
    .argument("[words...]")
    .action(async (words: string[]) =>
      (await import("./completion")).complete(program, words, () => open("complete", program.opts())),
    );
}

export function runProgram(features: FeatureClass[], featureCommands: FeatureCommands[]): void {
  // The editor's launcher sets this. A pager or an alert command that is itself built on Electron must not inherit it.
  delete process.env["ELECTRON_RUN_AS_NODE"];
  const program = new CliCommand("context-ring")
    .description("How full each coding agent's context is, which one needs you, and what it costs.")
    .examples({
      top: "every agent, live",
      inbox: "what needs you",
      "show 3f2a --last 2": "how a conversation ends",
      "usage --since 7d --by project": "what this week cost",
      "search 'rate limit'": "where that was said",
    })
    .exitOverride();
  addCommonOptions(program, agents);
  program.version(version).helpOption("-h, --help", "show a command's examples and options");

  function open(name: string, options: CommonOptions): CliEngine {
    const host = thisHost(features, options.stateDir);
    if (!FOLLOWING_COMMANDS.includes(name)) host.system.identifyWaitMs = ONE_LOOK_WAIT_MS;
    return new CliEngine(host, options);
  }

  const define: Define = (name, description, run, parent = program) => {
    const command = parent.command(name).description(description);
    return command.action(async () => {
      const options = { ...command.optsWithGlobals<Parameters<typeof run>[1]>(), args: command.args };
      const engine = open(name, options);
      process.exitCode = await run(engine, options).finally(() => engine.stopFeatures());
    });
  };

  addSessions(define);
  for (const addCommands of featureCommands) addCommands(define, program);
  define("rescan", "read what is new and save the index, unless throttled or locked", rescan)
    .option("--force", "skip the throttle (never the lock)")
    .examples({ "rescan --force": "even if one has just run" });
  define("doctor", "say where it looked, what it found, and what to do", doctor).examples({
    doctor: "also says where each setting came from",
  });
  addCompletion(program, open);

  // A reader such as `head` may leave before the end.
  process.stdout.on("error", (error) => {
    if (errorCode(error) === "EPIPE") process.exit();
    printError(`the output cannot be written: ${errorMessage(error)}`);
    process.exit(1);
  });

  // Without `process.argv`, Commander takes the editor's Node for an Electron app, and this script for a command.
  program.parseAsync(process.argv).catch((error) => {
    if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : USAGE_ERROR;
    else {
      printError(errorMessage(error));
      process.exitCode = error instanceof UsageError ? USAGE_ERROR : 1;
    }
  });
}
