// The share of the window at which Gemini CLI compresses. Nothing else is kept of its settings.
import path from "node:path";
import * as z from "zod";
import { MalformedError } from "../../system/errors";
import { isWithin, localPath } from "../../system/paths";
import { asFields } from "../shared/fields";
import { json, parseJson } from "../shared/json-text";
import { maxBy } from "../shared/max-by";
import type { SideFiles } from "../shared/side-files";

const DEFAULT_THRESHOLD = 0.5;
const WITH_COMMENTS = { disallowComments: false };

const parseTrust = json(z.record(z.string(), z.string()).transform(Object.entries<string>), WITH_COMMENTS);

/** Gemini CLI allows a number in quotes. */
function parseThreshold(text: string): number | undefined {
  const value = asFields(asFields(parseJson(text, WITH_COMMENTS))?.["model"])?.["compressionThreshold"];
  if (value === undefined) return undefined;
  const threshold = typeof value === "string" && value.trim() ? Number(value) : value;
  if (typeof threshold === "number" && threshold >= 0) return Math.min(threshold, 1);
  throw new MalformedError("its model.compressionThreshold is not a number from 0 to 1");
}

/** Gemini CLI asks about a folder that no rule covers, so one that has sessions and no rule was trusted some other way. */
async function isTrusted(files: SideFiles, home: string, project: string): Promise<boolean> {
  const rules = (await files.read(path.join(home, "trustedFolders.json"), parseTrust)) ?? [];
  const covering = rules.filter(([folder, level]) =>
    isWithin(project, level === "TRUST_PARENT" ? path.dirname(folder) : folder),
  );
  return maxBy(covering, ([folder]) => folder.length)?.[1] !== "DO_NOT_TRUST";
}

/** A trusted project's setting comes before the user's. Either's 0 means the default. */
export async function compressionThreshold(files: SideFiles, home: string, cwd: string | null): Promise<number> {
  const project = localPath(cwd ?? "");
  const own = project && (await files.read(path.join(project, ".gemini", "settings.json"), parseThreshold));
  const applies = project && own !== undefined && (await isTrusted(files, home, project));
  return (applies ? own : await files.read(path.join(home, "settings.json"), parseThreshold)) || DEFAULT_THRESHOLD;
}
