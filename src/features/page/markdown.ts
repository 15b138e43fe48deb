// A conversation as Markdown that is safe to print in a terminal and to open in a preview.

import type { Engine, SessionSource } from "../../engine/engine";
import { basesOf } from "../../index/bases";
import type { Session } from "../../model/session";
import { oneLine, plural } from "../../model/text";
import { isoTime } from "../../model/time";
import { fullCount, titleOf } from "../../model/words";
import { EventFollower } from "../../transcripts/event-follower";
import { codeBlock, codeSpan, inertMarkdown, plainText, verbatim } from "./inert";
import { PageReducer } from "./reducer";
import type { FileDiff, PageCalls, Row } from "./types";

const ROWS_AT_ONCE = 200;

const diffText = ({ path, action, lines }: FileDiff, isDone: boolean) =>
  action === "delete"
    ? `${isDone ? "Deleted" : "Asked to delete"} ${codeSpan(path)}`
    : codeBlock([`+++ ${oneLine(path)}`, ...lines].join("\n"), "diff");

function headingOf({ kind, at, opensTurn, isRewound }: Row, agentName: string): string[] {
  if (!opensTurn) return [];
  const date = at === null ? "" : ` · ${isoTime(at).slice(0, 16).replace("T", " ")} UTC`;
  return [`## ${kind === "prompt" ? `You${date}` : plainText(agentName)}${isRewound ? " (rewound)" : ""}`];
}

function blocksOf(row: Row): string[] {
  switch (row.kind) {
    case "prompt":
      return [verbatim(row.text)];
    case "reply":
      return [inertMarkdown(row.text)];
    case "tool": {
      const size = row.tokens === null ? "no result" : `${fullCount(row.tokens)} tokens`;
      const call = [
        `**${plainText(row.name)}**`,
        row.target && codeSpan(row.target),
        `(${row.isError ? "failed, " : ""}${size})`,
      ];
      const changes = row.isError ? [] : row.diffs.map((diff) => diffText(diff, row.tokens !== null));
      return [`> ${call.filter(Boolean).join(" ")}`, ...changes];
    }
    case "injected":
      return [];
    case "compaction":
      return ["---", `*Compacted${row.tokensBefore === null ? "" : ` at ${fullCount(row.tokensBefore)} tokens`}.*`];
    case "rewind":
      return ["---", "*Rewound.*"];
    case "failure":
      return [`> **Failed:** ${plainText(row.text)}`];
    case "note":
      return [`*${plainText(row.text)}*`];
  }
}

/**
 * In pieces, so that a long session is never held whole. Tool results and the agent's own additions are left out.
 * With `lastPrompts`, it begins that many of the user's prompts from the end.
 */
export async function* markdownOf(
  session: Session,
  { transcripts, catalog }: Pick<SessionSource, "transcripts" | "catalog">,
  unit: string | undefined,
  lastPrompts = Infinity,
): AsyncGenerator<string> {
  const { agentName, model, cwd, id } = session;
  if (unit === undefined) throw new Error("This session has no transcript until its first prompt.");
  const follower = new EventFollower(transcripts, unit, () => new PageReducer(), basesOf(unit, catalog));
  const conversation = (await follower.read()).conversation(follower);
  const facts = [plainText(agentName), model && plainText(model), cwd && codeSpan(cwd), codeSpan(id)];
  yield `# ${plainText(titleOf(session))}\n\n${facts.filter(Boolean).join(" · ")}\n`;
  const { prompts } = conversation;
  const leftOut = Math.max(0, prompts.length - lastPrompts);
  if (leftOut > 0) yield `\n*It began ${plural(leftOut, "prompt")} earlier.*\n`;
  for (let start = leftOut > 0 ? (prompts[leftOut] ?? 0) : 0; start < conversation.length; start += ROWS_AT_ONCE) {
    const rows = await conversation.rows(start, start + ROWS_AT_ONCE, Infinity);
    yield rows
      .flatMap((row) => [...headingOf(row, agentName), ...blocksOf(row)].map((block) => `\n${block}\n`))
      .join("");
  }
}

/** Of the transcript that the session has now, on whichever host that is. */
export async function* markdownOfSession(
  engine: Engine,
  session: Session,
  lastPrompts?: number,
): AsyncGenerator<string> {
  const { host, key } = session;
  const source = engine.sourceOf(session);
  if (host !== null)
    yield await engine.callsOn<PageCalls>(host).pageMarkdown({ key, ...(lastPrompts && { lastPrompts }) });
  else if (source) yield* markdownOf(session, source, source.unit, lastPrompts);
  else throw new Error("This session's folder is gone.");
}
