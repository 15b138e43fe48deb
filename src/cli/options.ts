import path from "node:path";
import { type Command, InvalidArgumentError } from "commander";
import type { Agent } from "../agents/agent";
import { SETTING_KEYS } from "../model/settings";
import type { Configuration } from "../model/status";
import { sameName } from "../model/text";

export const USAGE_ERROR = 2;

export type CommonOptions = {
  json?: boolean;
  hosts?: boolean;
  stateDir?: string;
  set?: Record<string, unknown>;
} & { [folderOption: `${string}Dir`]: string | string[] | undefined };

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
    .option("--json", "print JSON")
    .option("--hosts", "add the sessions and usage of the hosts in your settings")
    .option(
      "--state-dir <dir>",
      "keep the index here (default: $CONTEXT_RING_STATE_DIR, else a per-user folder)",
      folderFrom,
    )
    .option("--set <key=json>", "a setting, such as stall.jobMinutes=10 (repeatable)", addSetting);
  for (const { id, name, candidates } of agents) {
    const usual = candidates({ userHome: "~", variables: [] }).map(({ dir }) => dir);
    program.option(
      `--${id}-dir <dir>`,
      `${name}'s folder (default: ${usual.join(", ")}); repeatable, and turns discovery off for all agents`,
      addFolder,
    );
  }
}

export function configurationFrom(options: CommonOptions, agents: Agent[]): Configuration {
  const named = agents.flatMap(({ id, folderSetting }) =>
    options[`${id}Dir`] ? [[folderSetting, options[`${id}Dir`]]] : [],
  );
  return {
    settings: { ...options.set, ...Object.fromEntries(named) },
    discover: named.length === 0,
    withHosts: options.hosts,
    agentVariables: {},
  };
}
