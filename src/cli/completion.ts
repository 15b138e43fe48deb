// Completion in bash, zsh and fish. The library writes the last two's scripts, and matches what has been typed.
import path from "node:path";
import type { Complete, Command as TabCommand } from "@bomb.sh/tab";
import type { Command } from "commander";
import { agents } from "../agents";
import type { Engine } from "../engine/engine";
import type { Session } from "../model/session";
import { SETTING_KEYS } from "../model/settings";
import { oneLine, shortId, truncate } from "../model/text";
import { stateWord, titleOf } from "../model/words";
import { DATE_WORDS } from "./dates";
import { print } from "./output";
import { RootCommand, ShellCompDirective } from "./tab.js";

const NAME = "context-ring";
const MOST_SESSIONS = 50;
/** The scripts put a value on the command line unquoted, so no other may be offered. */
const INERT = /^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_.+=/-]*$/u;
const {
  ShellCompDirectiveDefault,
  ShellCompDirectiveKeepOrder,
  ShellCompDirectiveNoFileComp,
  ShellCompDirectiveNoSpace,
} = ShellCompDirective;

/** A value, and what the shell shows beside it. */
type Candidate = [string, string?];

/** By the name that the help gives to a value, such as `<date>`. */
const VALUES: Record<string, (sessions: Session[]) => Candidate[]> = {
  id: (sessions) => sessions.map((session) => [shortId(session.id), `${stateWord(session)}: ${titleOf(session)}`]),
  project: (sessions) => sessions.map(({ cwd }) => [path.basename(cwd ?? "")]),
  agent: () => agents.map(({ id, name }) => [id, name]),
  date: () => DATE_WORDS.map((word) => [word]),
  zone: () => Intl.supportedValuesOf("timeZone").map((zone) => [zone]),
  "key=json": () => SETTING_KEYS.map((key) => [`${key}=`]),
};

/** The library prints its answers. */
function captured(work: () => void): string[] {
  const [lines, log] = [[] as string[], console.log];
  console.log = (line: string) => lines.push(line);
  try {
    work();
  } finally {
    console.log = log;
  }
  return lines;
}

/** The library's own needs the bash-completion package. The bash of macOS has no `compopt`, and does without. */
const BASH_SCRIPT = `_context_ring() {
  local line=\${COMP_LINE:0:COMP_POINT} words value rest
  read -ra words <<<"$line"
  [[ $line == *' ' ]] && words+=('')
  COMPREPLY=()
  while IFS=$'\\t' read -r value rest; do
    [[ $value == :* ]] || { COMPREPLY+=("$value"); continue; }
    ((\${value#:} & ${ShellCompDirectiveNoSpace})) && compopt -o nospace
    ((\${value#:} & ${ShellCompDirectiveNoFileComp})) && compopt +o default
    ((\${value#:} & ${ShellCompDirectiveKeepOrder})) && compopt -o nosort
  done < <(${NAME} complete -- "\${words[@]:1}" 2>/dev/null) 2>/dev/null
}
complete -o default -F _context_ring ${NAME}`;

export function printScript(shell: string): void {
  if (shell === "bash") print(BASH_SCRIPT);
  else new RootCommand().setup(NAME, NAME, shell);
}

/** The library's lines of candidates, and the name of the value that is being typed, if one is. */
function candidatesFor(program: Command, words: string[], sessions: Session[]) {
  let valueName: string | undefined;
  const offer = (name: string, choices: string[] | undefined) => (complete: Complete) => {
    valueName = name;
    const candidates = choices?.map((choice): Candidate => [choice]) ?? VALUES[name]?.(sessions) ?? [];
    for (const [value, about = ""] of candidates) if (INERT.test(value)) complete(value, truncate(oneLine(about), 60));
  };
  const root = Object.assign(new RootCommand(), { optionLookupMode: "parent-first" as const });
  function describe(command: Command, target: TabCommand, names: string[]): void {
    const help = command.createHelp();
    for (const { long = "", flags, description, argChoices } of help.visibleOptions(command)) {
      const [, name] = /<(.+)>/.exec(flags) ?? [];
      target.option(long.slice(2), description, name && offer(name, argChoices));
    }
    for (const argument of command.registeredArguments)
      target.argument(argument.name(), offer(argument.name(), argument.argChoices), argument.variadic);
    for (const child of help.visibleCommands(command)) {
      const line = [...names, child.name()];
      describe(child, root.command(line.join(" "), child.description()), line);
    }
  }
  describe(program, root, []);
  const lines = captured(() => root.parse([...words])).slice(0, -1);
  return { lines, valueName };
}

export async function complete(program: Command, words: string[], open: () => Engine): Promise<void> {
  let { lines, valueName } = candidatesFor(program, words, []);
  let directive = ShellCompDirectiveNoFileComp;
  if (valueName === "id" || valueName === "project") {
    // Flags such as `--claude-dir` on the line being typed decide which sessions there are.
    program.parseOptions(words.slice(0, -1));
    const engine = open();
    // A week's sessions are quick to list. The whole history is listed only if none of them fits.
    for (const mode of ["recent", "fresh"] as const)
      if (lines.length === 0)
        lines = candidatesFor(program, words, await engine.list(mode)).lines.slice(0, MOST_SESSIONS);
    await engine.stopFeatures();
    directive |= ShellCompDirectiveKeepOrder;
  }
  if (valueName === "key=json") directive |= ShellCompDirectiveNoSpace;
  if (valueName === "path" || valueName === "dir") directive = ShellCompDirectiveDefault;
  print([...lines, `:${directive}`].join("\n"));
}
