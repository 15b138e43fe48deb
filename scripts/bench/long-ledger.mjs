// Ledgers of millions of replies, made from a real one.
import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import { build } from "esbuild";

const YEAR = { replies: 3e6, ms: 365 * 24 * 3600_000 };

async function ledgerCode(scratch) {
  const outfile = path.join(scratch, "ledger.cjs");
  const contents = ["batch", "hash-id", "ledger", "part"]
    .map((name) => `export * from "./src/features/usage/ledger/${name}";`)
    .join("\n");
  await build({ stdin: { contents, resolveDir: "." }, bundle: true, platform: "node", outfile });
  return createRequire(import.meta.url)(outfile);
}

/** Returns a function that adds to `to` one more copy of the ledger in `from`, under other ids and at earlier times. */
export async function ledgerCopier(scratch, { from, to, home, replies }) {
  const { Ledger, RowPacker, decodePart, encodePart, hashId, unpackRows } = await ledgerCode(scratch);
  const [source, target] = [from, to].map((state) => new Ledger(path.join(state, "usage")));
  await source.list();
  const batches = source.parts.flatMap((part) => decodePart(fs.readFileSync(source.fileOf(part))).batches);
  const unpacked = batches.map(({ batch }) => ({ ...batch, rows: unpackRows(batch.rows) }));
  let copies = 0;
  return async () => {
    const copy = String(copies).padStart(3, "0");
    const earlierMs = Math.round((copies++ * replies * YEAR.ms) / YEAR.replies);
    const [rename, rehash] = [(id) => id && copy + id, (id) => id && hashId(copy, String(id))];
    const copied = unpacked.map(({ owner, revision, reads, rows }) => {
      const packer = new RowPacker();
      for (const row of rows)
        packer.add({ ...row, id: rehash(row.id), formerId: rehash(row.formerId), at: row.at - earlierMs });
      return {
        owner: { ...owner, homes: [home], id: rename(owner.id), parentId: rename(owner.parentId) },
        revision,
        reads: reads.map((marks) => marks.map((mark) => rehash(mark) % 2 ** 48)),
        rows: packer.finish(),
      };
    });
    await target.append(encodePart(copied).file);
  };
}
