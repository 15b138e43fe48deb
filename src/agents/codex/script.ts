// Codex's default models call their tools from JavaScript, which they give to the `exec` tool.
import type { FileUse } from "../../model/conversation";
import { PATCH_START, usesInPatch } from "../shared/patch";
import { checkoutsIn, usesInCommand } from "../shared/shell";

/** The closing quote is optional, since a match that can fail would take quadratic time on an unclosed string. */
const STRING = String.raw`"(?:[^"\\\n]+|\\.)*"?|'(?:[^'\\\n]+|\\.)*'?|\`(?:[^\`\\]+|\\.)*\`?`;
/** A string, and the key whose value it is if that is one of a command's. */
const LITERAL = new RegExp(String.raw`(?:["']?\b(cmd|workdir)["']?:\s*)?(${STRING})|[{}]`, "gs");
const ESCAPES: Record<string, string> = { n: "\n", t: "\t", r: "" };

const unquoted = (literal: string) =>
  literal
    .slice(1, -1)
    .replace(/\\(?:u([\da-f]{4})|(.))/gis, (_, code: string | undefined, escaped: string) =>
      code ? String.fromCharCode(Number.parseInt(code, 16)) : (ESCAPES[escaped] ?? escaped),
    );

/** What a script asks for in plain strings. Whatever it computes is known only once it has run. */
export function requestsIn(script: string): { commands: string[]; files: FileUse[]; checkouts: string[] } {
  const commands: string[] = [];
  const files: FileUse[][] = [];
  const checkouts: string[] = [];
  let fields: Record<string, string> = {};
  for (const [, key, literal] of script.matchAll(LITERAL)) {
    if (literal === undefined) {
      if (fields["cmd"]) commands.push(fields["cmd"]);
      files.push(usesInCommand(fields["cmd"], fields["workdir"]));
      checkouts.push(...checkoutsIn(fields["cmd"], fields["workdir"]));
      fields = {};
    } else if (key) fields[key] = unquoted(literal);
    else if (literal.includes(PATCH_START)) files.push(usesInPatch(unquoted(literal)));
  }
  return { commands, files: files.flat(), checkouts };
}
