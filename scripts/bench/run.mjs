// npm run bench -- [--corpus DIR] [part…], where a part is a file in parts/.
// Linux only; needs GNU time, and about 8 GB of scratch space.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { parseArgs } from "node:util";
import { write } from "../../test/builders/files.mjs";
import { writeCorpus } from "./corpus.mjs";
import { writeClaudeHistory } from "./history.mjs";
import { run } from "./measure.mjs";

const PEER = "ccusage@20.0.24";
const PARTS = fs.readdirSync("scripts/bench/parts").map((name) => path.basename(name, ".mjs"));

const { values, positionals } = parseArgs({ allowPositionals: true, options: { corpus: { type: "string" } } });
const unknown = positionals.find((part) => !PARTS.includes(part));
if (unknown) throw new Error(`There is no part ${unknown}. Name any of: ${PARTS.join(", ")}.`);
if (!fs.existsSync("/usr/bin/time"))
  throw new Error("The benchmark needs GNU time at /usr/bin/time (Debian's package is `time`).");
const scratch = fs.mkdtempSync(path.join(os.tmpdir(), "bench-"));

/** Makes a folder on first use, for all the parts that want it. */
function folder(name, make) {
  const dir = path.join(scratch, name);
  if (!fs.existsSync(dir)) make(dir);
  return dir;
}

/** The native program itself: its npm launcher would add Node's start-up to the peer's time. */
const PEER_PROGRAM = `node_modules/@ccusage/ccusage-linux-${process.arch}/bin/ccusage`;
function installPeer(prefix) {
  write(path.join(prefix, "package.json"), { private: true });
  execFileSync("npm", ["install", "--silent", "--ignore-scripts", "--prefix", prefix, PEER]);
  fs.chmodSync(path.join(prefix, PEER_PROGRAM), 0o755);
}

const bench = {
  scratch,
  /** A heavy user's Claude Code folder, of 1.4 GB. */
  history: () => (values.corpus ? path.resolve(values.corpus) : folder("history", writeClaudeHistory)),
  corpus: (sessions, bytes) => folder(`${sessions}-${bytes}`, (dir) => writeCorpus(dir, sessions, bytes)),
  peer: (args, variables) =>
    run(scratch, [path.join(folder("peer", installPeer), PEER_PROGRAM), ...args, "--json", "--offline"], variables),
};

try {
  console.log(`${os.availableParallelism()} cores of ${os.cpus()[0].model}, Node ${process.versions.node}, ${PEER}`);
  for (const part of positionals.length > 0 ? positionals : PARTS)
    await (await import(`./parts/${part}.mjs`)).measure(bench);
} finally {
  fs.rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
}
