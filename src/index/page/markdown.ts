// A conversation as Markdown that is safe to print in a terminal and to open in a preview.
import { marked, type Token } from "marked";
import type { FileDiff, Row } from "../../model/page";
import type { Session } from "../../model/session";
import { oneLine } from "../../model/text";
import { fullCount, titleOf } from "../../model/words";
import { basesOf } from "../bases";
import { EventFollower } from "../event-follower";
import type { RootIndex } from "../root-index";
import { CACHED_CHARACTERS, Conversation, SHOWN_CHARACTERS } from "./conversation";
import { Outline } from "./outline";

const ROWS_AT_ONCE = 200;

const printable = (text: string) => text.replace(/\r\n?/g, "\n").replace(/(?![\n\t])[\p{Cc}\p{Bidi_Control}]/gu, "");
const plain = (text: string) => oneLine(text).replace(/[\\`*_[\]<>&|~#]/g, "\\$&");

/** More backticks than any run of them in the text. */
const ticksAround = (text: string, least: number) =>
  "`".repeat((text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), least));

function fenced(text: string, language = ""): string {
  const fence = ticksAround(text, 3);
  return `${fence}${language}\n${printable(text).replace(/\n+$/, "")}\n${fence}`;
}

function code(text: string): string {
  const ticks = ticksAround(text, 1);
  const gap = ticks.length > 1 ? " " : "";
  return `${ticks}${gap}${oneLine(text)}${gap}${ticks}`;
}

/** A link's definition counts too: it could complete an image in another message. */
function loadsOrRuns(block: Token): boolean {
  let found = false;
  marked.walkTokens([block], (token) => {
    found ||= ["html", "image", "def"].includes(token.type);
    found ||= token.type === "link" && /^(?!https?:|mailto:)[^/]*[:&]/i.test(token["href"]);
  });
  return found;
}

/** A block that would load or run something becomes code, and a fence that was left open is closed. */
function inert(message: string): string {
  const text = printable(message);
  // Parsing takes more than linear time, and a stack as deep as the nesting.
  if (text.length > SHOWN_CHARACTERS || /^[\s>*+\d.)-]{400}/m.test(text)) return fenced(text);
  return marked
    .lexer(text)
    .filter(({ type }) => type !== "space")
    .map((block) => {
      if (block.type === "code") return fenced(block["text"], /^[\w+#-]*/.exec(block["lang"] ?? "")?.[0]);
      return loadsOrRuns(block) ? fenced(block.raw) : block.raw.trimEnd();
    })
    .join("\n\n");
}

const diffText = ({ path, action, lines }: FileDiff) =>
  action === "delete" ? `Deleted ${code(path)}` : fenced([`+++ ${oneLine(path)}`, ...lines].join("\n"), "diff");

function headingOf({ kind, opensTurn, isRewound }: Row, agentName: string): string[] {
  return opensTurn ? [`## ${kind === "prompt" ? "You" : plain(agentName)}${isRewound ? " (rewound)" : ""}`] : [];
}

function blocksOf(row: Row): string[] {
  switch (row.kind) {
    case "prompt":
    case "reply":
      return [inert(row.text)];
    case "tool": {
      const size = row.characters === null ? "no result" : `${fullCount(row.characters)} characters`;
      const call = [
        `**${plain(row.name)}**`,
        row.target && code(row.target),
        `(${row.isError ? "failed, " : ""}${size})`,
      ];
      return [`> ${call.filter(Boolean).join(" ")}`, ...row.diffs.map(diffText)];
    }
    case "injected":
      return [];
    case "compaction":
      return ["---", `*Compacted${row.tokensBefore === null ? "" : ` at ${fullCount(row.tokensBefore)} tokens`}.*`];
    case "rewind":
      return ["---", "*Rewound.*"];
    case "failure":
      return [`> **Failed:** ${plain(row.text)}`];
    case "note":
      return [`*${plain(row.text)}*`];
  }
}

/** In pieces, so that a long session is never held whole. Tool results and the agent's own additions are left out. */
export async function* markdownOf(
  session: Session,
  { transcripts, catalog }: Pick<RootIndex, "transcripts" | "catalog">,
  unit: string | undefined,
): AsyncGenerator<string> {
  const { agentName, model, cwd, id } = session;
  if (unit === undefined) throw new Error("This session has no transcript until its first prompt.");
  const follower = new EventFollower(transcripts, unit, () => new Outline(CACHED_CHARACTERS), basesOf(unit, catalog));
  const conversation = new Conversation(await follower.read(), follower);
  const facts = [plain(agentName), model && plain(model), cwd && code(cwd), code(id)];
  yield `# ${plain(titleOf(session))}\n\n${facts.filter(Boolean).join(" · ")}\n`;
  for (let start = 0; start < conversation.length; start += ROWS_AT_ONCE) {
    const rows = await conversation.rows(start, start + ROWS_AT_ONCE, Infinity);
    yield rows
      .flatMap((row) => [...headingOf(row, agentName), ...blocksOf(row)].map((block) => `\n${block}\n`))
      .join("");
  }
}
