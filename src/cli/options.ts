import path from "node:path";
import { type Command, InvalidArgumentError, Option } from "commander";
import type { Agent } from "../agents/agent";
import { choiceAdvice } from "../model/nearest";
import { errorMessage } from "../model/problem";
import { SETTING_KEYS } from "../model/settings";
import { sameName } from "../model/text";

export const USAGE_ERROR = 2;

/** The command line is at fault. The message names the cause, and the right form. */
export class UsageError extends Error {}

export type CommonOptions = {
  json?: boolean;
  hosts?: boolean;
  /** False with `--no-config`. */
  config?: boolean;
  stateDir?: string;
  set?: Record<string, unknown>;
} & { [folderOption: `${string}Dir`]: string | string[] | undefined };

/** For a flag whose value can be read only beside the others. */
export function readFlag<Value>(name: string, typed: string | undefined, parse: (typed: string) => Value) {
  try {
    return typed === undefined ? undefined : parse(typed);
  } catch (cause) {
    throw new UsageError(`--${name} '${typed}' is invalid. ${errorMessage(cause)}`, { cause });
  }
}

export function parseCount(typed: string): number {
  const count = /^\s*\d+\s*$/.test(typed) ? Number(typed) : 0;
  if (count > 0 && Number.isSafeInteger(count)) return count;
  throw new InvalidArgumentError("It must be a whole number above 0, such as 10.");
}

export function parseChoice<Choice extends string>(typed: string, choices: readonly Choice[]): Choice {
  const choice = choices.find((known) => sameName(known, typed));
  if (!choice) throw new InvalidArgumentError(choiceAdvice(typed, choices));
  return choice;
}

/** Takes an agent's id or name, and gives its id. */
export function agentIdFrom(typed: string, agents: Agent[]): string {
  const agent = agents.find(({ id, name }) => sameName(id, typed) || sameName(name, typed));
  const ids = agents.map(({ id }) => id);
  if (!agent) throw new UsageError(`There is no agent "${typed}". ${choiceAdvice(typed, ids)}`);
  return agent.id;
}

function addSetting(assignment: string, earlier: Record<string, unknown> = {}): Record<string, unknown> {
  const [, typed, json] = /^\s*(?:contextRing\.)?([^=]+?)\s*=(.*)$/is.exec(assignment) ?? [];
  if (typed === undefined || json === undefined)
    throw new InvalidArgumentError("Write it as KEY=JSON, such as follow=false.");
  const key = SETTING_KEYS.find((known) => sameName(known, typed)) ?? typed;
  try {
    return { ...earlier, [key]: JSON.parse(json) };
  } catch {
    // No setting is a bare string, so the schema will name this one as invalid, and the others still apply.
    return { ...earlier, [key]: json };
  }
}

function folderFrom(argument: string): string {
  // Most likely an unset shell variable, which must not come to mean the current folder.
  if (argument.trim() === "") throw new InvalidArgumentError("It must name a folder.");
  return /^~($|[\\/])/.test(argument) ? argument : path.resolve(argument);
}

const addFolder = (argument: string, earlier: string[] = []) => [...earlier, folderFrom(argument)];

export function addCommonOptions(program: Command, agents: Agent[]): void {
  program
    .optionsGroup("Options of every command:")
    .option("--json", "print JSON")
    .option("--hosts", "add the sessions and usage of the hosts in your settings")
    .option("--set <key=json>", "a setting, such as stall.jobMinutes=10 (repeatable)", addSetting)
    .option("--no-config", "read no settings but --set: neither the editor's, nor config.json")
    .option(
      "--state-dir <dir>",
      "keep the index here (default: $CONTEXT_RING_STATE_DIR, else a per-user folder)",
      folderFrom,
    );
  for (const { id, name, candidates } of agents) {
    const usual = candidates({ userHome: "~", variables: [] }).map(({ dir }) => dir);
    program.addOption(
      new Option(`--${id}-dir <dir>`, `${name}: ${usual.join(", ")}`)
        .argParser(addFolder)
        .helpGroup("Agents' folders (repeatable; any ends discovery for all):"),
    );
  }
}

/** By their settings' keys. Undefined if no folder was named. */
export function namedFolders(options: CommonOptions, agents: Agent[]): Record<string, unknown> | undefined {
  const named = agents.flatMap(({ id, folderSetting }) =>
    options[`${id}Dir`] ? [[folderSetting, options[`${id}Dir`]]] : [],
  );
  return named.length > 0 ? Object.fromEntries(named) : undefined;
}
