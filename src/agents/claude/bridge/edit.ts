// Edits of settings.json as text. `modify` from jsonc-parser would reformat the lines around an edit, and then
// removal could not restore the file byte for byte.
import { findNodeAtLocation, type Node, type ParseError, parseTree } from "jsonc-parser";
import { invalidJson } from "../../shared/json-text";
import { MEND_EDITED, mentionsBridge, type Shells, unwrap, type Wrapped, wrap } from "./delegate";

const splice = (text: string, from: number, to: number, insert = "") => text.slice(0, from) + insert + text.slice(to);
const endOf = (node: Node) => node.offset + node.length;

function parse(text: string): Node {
  const errors: ParseError[] = [];
  // A space in place of a byte-order mark keeps every offset.
  const root = parseTree(text.replace(/^\uFEFF/, " "), errors, { disallowComments: true });
  if (errors[0]) throw invalidJson(text, errors[0]);
  if (root?.type !== "object") throw new Error("it does not hold a JSON object");
  if ((root.children ?? []).filter((property) => property.children?.[0]?.value === "statusLine").length > 1) {
    throw new Error("it sets statusLine more than once");
  }
  return root;
}

/** Keeps the user's own spelling of each character, such as `\u2192` for an arrow. */
function replaceString(text: string, node: Node, value: string): string {
  const spellings = text.slice(node.offset, endOf(node)).match(/\\u\w{4}|\\./g) ?? [];
  const spellingOf = new Map(spellings.map((spelling) => [String(JSON.parse(`"${spelling}"`)), spelling]));
  const units = value
    .split("")
    .map((unit) => spellingOf.get(unit) ?? (/[\ud800-\udfff]/.test(unit) ? unit : JSON.stringify(unit).slice(1, -1)));
  return splice(text, node.offset, endOf(node), `"${units.join("")}"`);
}

function addStatusLine(text: string, root: Node, command: string): string {
  const statusLine = { type: "command", command };
  const [first, last] = [root.children?.[0], root.children?.at(-1)];
  const lead = first ? text.slice(root.offset + 1, first.offset) : "";
  const [, newline, indent = ""] = /(\r?\n)([ \t]*)$/.exec(lead) ?? [];
  const property = newline
    ? `${newline}${indent}"statusLine": ${JSON.stringify(statusLine, null, indent).replaceAll("\n", newline + indent)}`
    : `${lead}"statusLine": ${JSON.stringify(statusLine)}`;
  const at = last ? endOf(last) : root.offset + 1;
  return splice(text, at, at, last ? `,${property}` : property);
}

function removeStatusLine(text: string, root: Node): string {
  const properties = root.children ?? [];
  const index = properties.findIndex((property) => property.children?.[0]?.value === "statusLine");
  const [previous, own, next] = [properties[index - 1], properties[index], properties[index + 1]];
  if (!own) return text;
  if (previous) return splice(text, endOf(previous), endOf(own));
  return next ? splice(text, own.offset, next.offset) : splice(text, root.offset + 1, endOf(own));
}

function commandOf(root: Node) {
  const node = findNodeAtLocation(root, ["statusLine", "command"]);
  if (node?.type !== "string") return undefined;
  const command = String(node.value);
  const wrapped = unwrap(command);
  if (!wrapped && mentionsBridge(command))
    throw new Error(`its statusLine command holds the bridge in an edited form. ${MEND_EDITED}`);
  return { node, command, wrapped };
}

export const installedIn = (text: string | null): Wrapped | undefined =>
  text?.trim() ? commandOf(parse(text))?.wrapped : undefined;

export function connect(text: string | null, script: string, shells: Shells = "posix"): string {
  if (text === null || text.trim() === "") {
    const command = wrap({ script, original: null, createdFile: text === null, shells });
    return `${JSON.stringify({ statusLine: { type: "command", command } }, null, 2)}\n`;
  }
  const root = parse(text);
  const found = commandOf(root);
  if (found) {
    if (found.wrapped?.script === script && found.wrapped.shells === shells) return text;
    return replaceString(
      text,
      found.node,
      wrap({ original: found.command, createdFile: false, ...found.wrapped, script, shells }),
    );
  }
  if (findNodeAtLocation(root, ["statusLine"]))
    throw new Error("its statusLine has no command to put the bridge in front of");
  return addStatusLine(text, root, wrap({ script, original: null, createdFile: false, shells }));
}

export function disconnect(text: string | null): string | null {
  if (text === null || text.trim() === "") return text;
  const root = parse(text);
  const found = commandOf(root);
  if (!found?.wrapped) return text;
  if (found.wrapped.original !== null) return replaceString(text, found.node, found.wrapped.original);
  return found.wrapped.createdFile && root.children?.length === 1 ? null : removeStatusLine(text, root);
}
