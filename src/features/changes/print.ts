import fs from "node:fs/promises";
import { listAndFind } from "../../cli/find-session";
import { type Column, layOut, tableText, wrapLine } from "../../cli/layout";
import { type CommonOptions, UsageError } from "../../cli/options";
import { print, printJson, SCHEMA, terminalWidth, warn } from "../../cli/output";
import type { Engine } from "../../engine/engine";
import { linesText, totalText } from "../../model/change-words";
import { oneLine, shortId, withoutControls } from "../../model/text";
import { ago, titleOf } from "../../model/words";
import { expandFolder, isWithin } from "../../system/paths";
import { listForSearch } from "../search/listing";
import { namesOf, RealPaths, shortPath } from "./disk";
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

const CHANGE_COLUMNS: Column[] = [{}, {}, { least: 20, keepsEnd: true }];
const TOUCH_COLUMNS: Column[] = [{}, {}, {}, { least: 10 }];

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
  else if (text !== undefined) process.stdout.write(process.stdout.isTTY ? withoutControls(text, "␛") : text);
  else {
    const rows = found.map((change) => ({ cells: [change.action, linesText(change), shortPath(change.path, cwd)] }));
    const lines = layOut(CHANGE_COLUMNS, rows, terminalWidth()).rows.flatMap((row, index) => {
      const doubt = found[index]?.doubt;
      return doubt ? [...row, ...wrapLine(`${" ".repeat(10)}Not exact. ${doubt}`, terminalWidth(), 10)] : row;
    });
    print(lines.join("\n"));
    print(totalText(totalOf(found)));
  }
  return 0;
}

export async function touched(engine: Engine, { json, args: [typed = ""] }: Options): Promise<number> {
  if (typed.trim() === "") throw new UsageError("The path is empty. Name a file, such as src/app.ts.");
  const file = expandFolder(typed, engine.host.userHome);
  // The transcripts can answer for a file that is gone, or closed to us.
  if ((await fs.stat(file).catch(() => undefined))?.isDirectory())
    throw new UsageError(`${oneLine(file)} is a folder. Name a file, such as src/app.ts.`);
  const [name = "", ...otherNames] = await namesOf(file, new RealPaths());
  if (otherNames.length > 0) await engine.list("fresh");
  const ruledOut = otherNames.length > 0 ? new Set<string>() : await listForSearch(engine, name);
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
  const rows = found.map(({ session, action, at }) => ({
    cells: [at ? ago(at, Date.now()) : "-", action, `${session.agent} ${shortId(session.id)}`, titleOf(session)],
  }));
  if (rows.length > 0) print(tableText(TOUCH_COLUMNS, rows, terminalWidth()));
  else console.error(oneLine(`No session's edits changed ${file}.`));
  warn(problems);
  return 0;
}

export async function handoff(engine: Engine, { json, args }: Options): Promise<number> {
  const session = await listAndFind(engine, args[0] ?? "", json);
  const markdown = await readHandoff(engine, session);
  if (json) printJson({ schema: SCHEMA, key: session.key, markdown, problems: engine.problems() });
  else print(markdown);
  return 0;
}
