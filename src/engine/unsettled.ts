// Which of a root's sessions were live or needed the user at the last listing. With this, a live listing looks only at
// those and at what has been written since. Each listing's answer is whole, so the last to be saved may replace others.
import fs from "node:fs/promises";
import path from "node:path";
import { RECENT_MS } from "../model/liveness";
import { needsUser } from "../model/relevance";
import { checkedBody, withChecksum } from "../system/checksum";
import { ifGone } from "../system/errors";
import { removeOldDrafts, writeWhole } from "../system/write-whole";
import type { Root } from "./root";

export interface Unsettled {
  listedAt: number;
  /** Each transcript, with its main session's id. */
  units: [unit: string, mainId: string][];
}

const fileOf = ({ store }: Root, stateDir: string) => path.join(stateDir, "unsettled", path.basename(store.folder));

/** Undefined if there is none, or it is damaged. */
export function loadUnsettled(root: Root, stateDir: string): Promise<Unsettled | undefined> {
  return root.steps.attempt("Reading which sessions needed you", async () => {
    const file = await fs.readFile(fileOf(root, stateDir)).catch(ifGone);
    const body = file && checkedBody(file);
    return body && (JSON.parse(body.toString()) as Unsettled);
  });
}

export async function saveUnsettled(root: Root, stateDir: string, listedAt: number, before?: Unsettled): Promise<void> {
  const { publisher, index, steps } = root;
  const units = [...publisher.sessions].flatMap(([id, { session, units }]): Unsettled["units"] =>
    session.live || session.held || needsUser(session) || units.some((unit) => index.problems.hasFailed(unit))
      ? units.map((unit) => [unit, id])
      : [],
  );
  const isCurrent = before && Math.abs(listedAt - before.listedAt) < RECENT_MS;
  if (index.problems.hasUnlistableFolders || (isCurrent && String(before.units) === String(units.sort()))) return;
  await steps.attempt("Recording which sessions need you", async () => {
    const file = fileOf(root, stateDir);
    await fs.mkdir(path.dirname(file), { recursive: true, mode: 0o700 });
    await writeWhole(file, withChecksum(Buffer.from(JSON.stringify({ listedAt, units: units.sort() }))));
    await removeOldDrafts(path.dirname(file));
  });
}
