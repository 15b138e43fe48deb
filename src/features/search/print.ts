import path from "node:path";
import { type CommonOptions, USAGE_ERROR } from "../../cli/options";
import { print, printJson, SCHEMA, warn } from "../../cli/output";
import type { Engine } from "../../engine/engine";
import type { Session } from "../../model/session";
import { mainKeyOf } from "../../model/session-key";
import { oneLine, plural, shortId, truncate } from "../../model/text";
import { ago, titleOf } from "../../model/words";
import { SearchEverywhere } from "./everywhere";
import { listForSearch } from "./listing";
import { type Hit, queryError } from "./types";

export interface SearchOptions {
  args: string[];
  tools?: boolean;
  limit: string;
}

export async function search(engine: Engine, options: CommonOptions & SearchOptions): Promise<number> {
  const { json, tools = false, args } = options;
  const [text = "", limit] = [args[0], Number(options.limit)];
  const isLimitValid = Number.isSafeInteger(limit) && limit > 0;
  const error = isLimitValid ? queryError(text) : "--limit must be a whole number above 0.";
  if (error) {
    console.error(`context-ring: ${error}`);
    return USAGE_ERROR;
  }

  const [ruledOut] = await Promise.all([listForSearch(engine, text, tools), engine.listFeatures("fresh")]);
  const result = await new SearchEverywhere(engine, { text, tools, limit }, { mayBlock: true, ruledOut }).run();
  const { hits, truncated } = result;
  const problems = [...new Set([...result.problems, ...engine.problems()])];
  if (json) {
    printJson({ schema: SCHEMA, hits: hits.map(({ address: _forThePage, ...hit }) => hit), truncated, problems });
    return 0;
  }
  for (const [index, hit] of hits.entries()) {
    const session = hit.key !== hits[index - 1]?.key && engine.table.find(hit.key);
    if (session) print(`${index > 0 ? "\n" : ""}${heading(session)}`);
    print(hitLine(hit));
  }
  if (hits.length === 0)
    console.error(`Nothing found.${tools ? "" : " Add --tools to look in tool calls and results."}`);
  if (truncated) console.error(`There are more than ${plural(limit, "hit")}. Raise --limit to see older ones.`);
  problems.forEach(warn);
  return 0;
}

function heading(session: Session): string {
  const { agent, id, key, cwd } = session;
  const kind = mainKeyOf(key) === key ? agent : `${agent} subagent`;
  const parts = [kind, shortId(id), path.basename(cwd ?? ""), truncate(titleOf(session), 60)];
  return parts.filter(Boolean).map(oneLine).join("  ");
}

function hitLine({ role, at, snippet, match: [start, end] }: Hit): string {
  const inColour = process.stdout.isTTY && process.stdout.hasColors();
  const text = inColour
    ? `${snippet.slice(0, start)}\x1b[1;7m${snippet.slice(start, end)}\x1b[0m${snippet.slice(end)}`
    : snippet;
  return `  ${(at ? ago(at, Date.now()) : "-").padEnd(9)} ${role.padEnd(9)}  ${text}`;
}
