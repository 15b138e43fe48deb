import path from "node:path";
import { listAndFind } from "../../cli/find-session";
import { type CommonOptions, USAGE_ERROR } from "../../cli/options";
import { print, printJson, SCHEMA, warn } from "../../cli/output";
import type { Engine } from "../../engine/engine";
import { linesText, totalText } from "../../model/change-words";
import { oneLine, shortId, truncate } from "../../model/text";
import { ago, titleOf } from "../../model/words";
import { expandFolder, isWithin } from "../../system/paths";
import { listForSearch } from "../search/listing";
import { RealPaths, shortPath } from "./disk";
import { readHandoff } from "./handoff";
import { patchOf } from "./patch";
import { readChanges, readFolders } from "./read";
import { TouchedScan } from "./touched";
import { type FileChange, totalOf } from "./types";

export interface ChangesOptions {
  patch?: boolean;
  lastPrompt?: boolean;
}

type Options = CommonOptions & { args: string[] };

/** Says on standard error what it leaves out. */
function wholePatch(found: FileChange[], top: string | undefined): string {
  const patches = found.map((change) => {
    if (top && change.doubt === null && isWithin(change.path, top)) return patchOf(change, top);
    console.error(oneLine(`Left out: ${change.path}. ${change.doubt ?? "It is outside the session's project."}`));
    return "";
  });
  return patches.join("");
}

export async function changes(engine: Engine, { json, args, patch, lastPrompt }: Options & ChangesOptions) {
  const session = await listAndFind(engine, args[0] ?? "", json);
  const found = await readChanges(engine, session, lastPrompt ? "lastPrompt" : "all");
  const { cwd = null, top } = (await readFolders(engine, session)) ?? {};
  const text = patch ? wholePatch(found, top) : undefined;
  const files = found.map(({ path, action, added, removed, doubt }) => ({
    path,
    action,
    added,
    removed,
    exact: !doubt,
  }));
  if (json) printJson({ schema: SCHEMA, key: session.key, files, patch: text, problems: engine.problems() });
  else if (found.length === 0) console.error("Its edits changed no file. What shell commands change is not known.");
  // Only a terminal is spared a file's control characters, since a patch needs them.
  else if (text !== undefined)
    process.stdout.write(process.stdout.isTTY ? text.replace(/[^\P{Cc}\n\t]|\p{Bidi_Control}/gu, "␛") : text);
  else {
    for (const change of found) {
      const name = oneLine(shortPath(change.path, cwd));
      print(`${change.action.padEnd(8)}  ${linesText(change).padEnd(11)}  ${name}`);
      if (change.doubt) print(`${" ".repeat(10)}Not exact. ${change.doubt}`);
    }
    print(totalText(totalOf(found)));
  }
  return 0;
}

export async function touched(engine: Engine, { json, args: [typed = ""] }: Options): Promise<number> {
  if (typed.trim() === "") {
    console.error("context-ring: The path is empty.");
    return USAGE_ERROR;
  }
  const file = await new RealPaths().of(expandFolder(typed, engine.host.userHome));
  const ruledOut = await listForSearch(engine, path.basename(file));
  const result = await new TouchedScan(engine, file, { mayBlock: true, ruledOut }).run();
  const problems = [...new Set([...result.problems, ...engine.problems()])];
  const found = result.touches
    .sort((a, b) => (b.at ?? "").localeCompare(a.at ?? ""))
    .flatMap((touch) => {
      const session = engine.table.find(touch.key);
      return session ? { ...touch, session } : [];
    });
  if (json) {
    const sessions = found.map(({ key, session, action, at }) => ({ key, title: session.title, action, at }));
    printJson({ schema: SCHEMA, sessions, problems });
    return 0;
  }
  for (const { session, action, at } of found) {
    const who = oneLine(`${session.agent} ${shortId(session.id)}`).padEnd(22);
    print(
      `${(at ? ago(at, Date.now()) : "-").padEnd(9)} ${action.padEnd(8)}  ${who}  ${truncate(oneLine(titleOf(session)), 60)}`,
    );
  }
  if (found.length === 0) console.error(oneLine(`No session's edits changed ${file}.`));
  problems.forEach(warn);
  return 0;
}

export async function handoff(engine: Engine, { json, args }: Options): Promise<number> {
  const session = await listAndFind(engine, args[0] ?? "", json);
  const markdown = await readHandoff(engine, session);
  if (json) printJson({ schema: SCHEMA, key: session.key, markdown, problems: engine.problems() });
  else print(markdown);
  return 0;
}
