import fs from "node:fs/promises";
import path from "node:path";
import type { LiveEngine } from "../../../engine/live-engine";
import { Projects } from "../../../engine/projects";
import { splitHost } from "../../../model/hosts";
import { BEGINNING } from "../../../model/sink";
import { sha1 } from "../../../system/checksum";
import { ifGone } from "../../../system/errors";
import { selectPane } from "../../../system/tmux";
import { tmuxAttachOf } from "../../../worker/terminal-finder";
import { Attention } from "../../attention/attention";
import { type Batch, encodeBatch } from "../../usage/ledger/batch";
import { decodePart } from "../../usage/ledger/part";
import { Usage } from "../../usage/usage";
import type { FarCalls, LedgerPart } from "../types";

/** A batch of the ledger's first format has no marks, so its content stands for one. */
const withReads = (batch: Batch): Batch =>
  batch.reads.length > 0 ? batch : { ...batch, reads: [[BEGINNING, sha1(encodeBatch(batch)).readUIntLE(0, 6)]] };

/** Two machines that are each other's hosts would otherwise pass the same rows round for ever. */
const isOwn = ({ owner }: Batch) => owner.homes.every((home) => splitHost(home).host === null);

export function farCalls(live: LiveEngine): FarCalls {
  const { engine } = live;
  const usage = engine.feature(Usage);
  const projects = new Projects(engine);
  const told = new Set<string>();

  async function batchesIn(name: string): Promise<Batch[]> {
    const file = await fs.readFile(path.join(usage.ledger.folder, name)).catch(ifGone);
    return (file ? decodePart(file).batches : []).map(({ batch }) => withReads(batch)).filter(isOwn);
  }

  return {
    async noteSeen(key, until) {
      const attention = engine.feature(Attention);
      attention.note(key, until);
      await attention.save();
      await Promise.all([live.refresh(), live.review()]);
    },
    async takeLedgerNews() {
      await usage.save();
      await usage.readAll();
      const news: LedgerPart[] = [];
      for (const { name, signature } of usage.ledger.parts.filter((part) => !told.has(part.signature))) {
        news.push({ name, ends: (await batchesIn(name)).map(({ reads }) => reads.map(([, to]) => to)) });
        told.add(signature);
      }
      return news;
    },
    async readBatches(part, indexes) {
      const all = await batchesIn(part);
      const batches = indexes.flatMap((index) => all[index] ?? []);
      // Only this host can tell which repository a folder is in.
      const byFolder = await projects.ofAll(new Set(batches.flatMap(({ owner }) => owner.folder ?? [])));
      return batches.map((batch) => {
        const owner = { ...batch.owner, folder: byFolder.get(batch.owner.folder ?? "") ?? null };
        return encodeBatch({ ...batch, owner }).toString("base64");
      });
    },
    async selectPane(key) {
      const tmuxAttach = await tmuxAttachOf(engine, engine.table.get(key));
      if (tmuxAttach) await selectPane(tmuxAttach);
      return tmuxAttach ?? null;
    },
    async removeCopy() {
      const [copies, [owner]] = [path.dirname(__dirname), path.basename(__dirname).split("-")];
      for (const name of await fs.readdir(copies))
        if (name.startsWith(`${owner}-`)) await fs.rm(path.join(copies, name), { recursive: true, force: true });
    },
  };
}
