// npm run bench -- [--corpus DIR] [listing] [live] [scale] [host] [delegate] [opencode]
// Linux only; needs GNU time, and about 3 GB of scratch space.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { parseArgs } from "node:util";
import { write } from "../../test/builders/files.mjs";
import { writeCorpus } from "./corpus.mjs";
import { measureDelegate } from "./delegate.mjs";
import { measureHost } from "./host.mjs";
import { measureLive } from "./live.mjs";
import { listSessions, median, percentile, run } from "./measure.mjs";
import { measureOpenCode } from "./opencode.mjs";

const PEER = "ccusage@20.0.24";
const REFERENCE_GENERATOR = "../shared/tools/make-corpus.mjs";
const ROUNDS = 7;

const { values, positionals } = parseArgs({ allowPositionals: true, options: { corpus: { type: "string" } } });
const wants = (part) => positionals.length === 0 || positionals.includes(part);
if (!fs.existsSync("/usr/bin/time"))
  throw new Error("The benchmark needs GNU time at /usr/bin/time (Debian's package is `time`).");
const scratch = fs.mkdtempSync(path.join(os.tmpdir(), "bench-"));

function report(measure, value, unit, target, detail = "") {
  const verdict = target === undefined ? "" : `${value <= target ? "meets" : "MISSES"} ${target}`;
  console.log(
    `${measure.padEnd(44)}${`${Number(value.toPrecision(3))}${unit}`.padStart(10)}  ${verdict.padEnd(12)}${detail}`,
  );
}
const against = (ours, theirs, unit) => `${Math.round(ours)} ${unit} against ${Math.round(theirs)} ${unit}`;

function heavyHistory() {
  if (values.corpus) return path.resolve(values.corpus);
  const corpus = path.join(scratch, "corpus");
  if (fs.existsSync(REFERENCE_GENERATOR)) {
    execFileSync(process.execPath, [REFERENCE_GENERATOR, corpus]);
    return corpus;
  }
  console.log("The reference generator is not here, so the history is the project's own, of the same size.");
  return writeCorpus(corpus, 2300, 1.4e9);
}

/** The native program itself: its npm launcher would add Node's start-up to the peer's time. */
function installPeer() {
  const prefix = path.dirname(write(path.join(scratch, "peer", "package.json"), { private: true }));
  execFileSync("npm", ["install", "--silent", "--ignore-scripts", "--prefix", prefix, PEER]);
  const program = path.join(prefix, `node_modules/@ccusage/ccusage-linux-${process.arch}/bin/ccusage`);
  fs.chmodSync(program, 0o755);
  return [program, "claude", "session", "--json", "--offline"];
}

async function besidePeer() {
  const [corpus, command] = [heavyHistory(), installPeer()];
  const runs = { peer: [], cold: [], warm: [] };
  // The first round only fills the page cache.
  for (let round = 0; round <= ROUNDS; round++) {
    runs.peer.push(await run(scratch, command, { CLAUDE_CONFIG_DIR: corpus }));
    runs.cold.push(await listSessions(scratch, corpus, { cold: true }));
    runs.warm.push(await listSessions(scratch, corpus, { cold: false }));
  }
  const [peer, cold, warm] = Object.values(runs).map(([, ...kept]) => ({
    ms: median(kept.map(({ ms }) => ms)),
    mb: median(kept.map(({ mb }) => mb)),
  }));
  report("Cold listing, time", cold.ms / peer.ms, "×", 1, against(cold.ms, peer.ms, "ms"));
  report("Cold listing, peak memory", cold.mb / peer.mb, "×", 0.5, against(cold.mb, peer.mb, "MB"));
  report("Warm listing, time", warm.ms / peer.ms, "×", 0.25, against(warm.ms, peer.ms, "ms"));
  if (!wants("live")) return;

  const { firstMs, append, duringRescan, largestMb, idlePercent } = await measureLive(scratch, corpus);
  report("Worker start to first live figure", firstMs / peer.ms, "×", 0.2, against(firstMs, peer.ms, "ms"));
  report(
    `Turn on a ${Math.round(largestMb)} MB file, p95`,
    append.p95,
    " ms",
    100,
    `${append.read} bytes read, ${append.message} posted`,
  );
  report("Turn during a rebuild, p95", duringRescan.p95, " ms", 100);
  report("Idle with 20 live sessions, of a core", idlePercent, "%", 0.5);
}

async function growth(name, small, large) {
  const costs = [];
  for (const corpus of [small, large]) {
    const rounds = [];
    for (let round = 0; round < 3; round++) rounds.push(await listSessions(scratch, corpus, { cold: true }));
    costs.push(rounds.sort((a, b) => a.ms - b.ms)[1]);
  }
  const [before, after] = costs;
  report(`${name}, time`, after.ms / before.ms, "×", 10, against(after.ms, before.ms, "ms"));
  report(`${name}, peak memory`, after.mb / before.mb, "×", undefined, against(after.mb, before.mb, "MB"));
}

try {
  console.log(`${os.availableParallelism()} cores of ${os.cpus()[0].model}, Node ${process.versions.node}, ${PEER}`);
  if (wants("listing") || wants("live")) await besidePeer();
  const corpus = (sessions, bytes) => writeCorpus(path.join(scratch, `${sessions}-${bytes}`), sessions, bytes);
  const many = (wants("scale") || wants("host")) && corpus(10_000, 700e6);
  if (wants("scale")) {
    await growth("10,000 sessions against 1,000", corpus(1000, 70e6), many);
    await growth("One 800 MB file against 80 MB", corpus(1, 80e6), corpus(1, 800e6));
  }
  if (wants("host")) {
    const { activationMs, tasksMs } = await measureHost(scratch, many);
    report("Activation", activationMs, " ms", 30);
    const spread = `p99 ${percentile(tasksMs, 0.99)} ms; ${tasksMs.filter((ms) => ms > 16).length} of ${tasksMs.length} over`;
    report("Longest host task, 10,000 sessions", Math.max(...tasksMs), " ms", 16, spread);
  }
  if (wants("delegate")) report("Added by the status line bridge", measureDelegate(scratch), " ms", 15);
  if (wants("opencode")) await measureOpenCode(scratch, report);
} finally {
  fs.rmSync(scratch, { recursive: true, force: true, maxRetries: 5 });
}
