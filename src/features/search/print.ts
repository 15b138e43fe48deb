import { fitLine } from "../../cli/layout";
import { type CommonOptions, UsageError } from "../../cli/options";
import { colours, print, printJson, SCHEMA, terminalWidth, warn } from "../../cli/output";
import { projectText } from "../../cli/text";
import type { Engine } from "../../engine/engine";
import type { Session } from "../../model/session";
import { mainKeyOf } from "../../model/session-key";
import { oneLine, plural, shortId } from "../../model/text";
import { ago, titleOf } from "../../model/words";
import { SearchEverywhere } from "./everywhere";
import { listForSearch } from "./listing";
import { type Hit, queryError } from "./types";

export interface SearchOptions {
  args: string[];
  tools?: boolean;
  limit: number;
}

export async function search(engine: Engine, options: CommonOptions & SearchOptions): Promise<number> {
  const { json, tools = false, limit, args } = options;
  const [text = ""] = args;
  const error = queryError(text);
  if (error) throw new UsageError(error);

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
  warn(problems);
  return 0;
}

function heading(session: Session): string {
  const { agent, id, key } = session;
  const kind = mainKeyOf(key) === key ? agent : `${agent} subagent`;
  const parts = [kind, shortId(id), projectText(session), titleOf(session)];
  return colours.bold(fitLine(parts.filter(Boolean).map(oneLine).join("  "), terminalWidth()));
}

function hitLine({ role, at, snippet, match: [start, end] }: Hit): string {
  const lead = `  ${(at ? ago(at, Date.now()) : "-").padEnd(9)} ${role.padEnd(9)}  `;
  const width = terminalWidth();
  // What comes before the match is cut first, so that the match stays in sight.
  const before = fitLine(snippet.slice(0, start), width && Math.floor((width - lead.length) / 3), "start");
  const match = colours.bold(colours.inverse(snippet.slice(start, end)));
  return fitLine(colours.dim(lead) + before + match + snippet.slice(end), width);
}
