// The worker, as the editor runs it, with other hosts behind a real sshd on loopback.
import fs from "node:fs";
import path from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { ClaudeSession } from "../../../test/builders/claude.mjs";
import { SshHost, sshProgramIn } from "../../../test/builders/hosts.mjs";
import { endStandIns } from "../../../test/builders/processes.mjs";
import { cpuMsOf, median, percentile, report } from "../measure.mjs";
import { startWorker } from "../worker.mjs";

const startHost = (local, name) => new SshHost(name, local, fs.mkdtempSync(path.join(local, `${name}-`))).start();

function startWith(local, hosts, stateDir) {
  const settings = { hosts: Object.fromEntries(hosts.map(({ name, setting }) => [name, setting])) };
  const variables = { PATH: `${sshProgramIn(local)}:${process.env.PATH}` };
  return startWorker(local, fs.mkdtempSync(path.join(local, "empty-")), "claude", { stateDir, settings, variables });
}

const listed = (worker) => worker.until(({ status }) => status?.isStarting === false && !status.hostProgress);
const posted = (worker, { id }, matches) =>
  worker.until(({ changed }) => changed.some((session) => session.id === id && matches(session)));

async function measureWaits(worker, session) {
  const times = [];
  for (let round = 0; round < 30; round++) {
    const startedAt = performance.now();
    session.reply(20_000, { tool: ["Bash", { command: `make ${round}` }] });
    session.status("waiting", { waitingFor: "permission prompt" });
    await posted(worker, session, ({ attention }) => attention?.text === `make ${round}`);
    times.push(performance.now() - startedAt);
    session.toolResult().status("busy");
    await posted(worker, session, ({ attention }) => attention === null);
    await delay(150);
  }
  return percentile(times, 0.95);
}

async function bytesOf(host, work) {
  const before = host.bytes;
  await work();
  return (host.bytes - before) / 1000;
}

async function measureHistory(local, history) {
  const host = await startHost(local, "box");
  host.setting.settings = { "claude.dirs": [history] };
  const session = await new ClaudeSession(history).turn(9000).run({ status: "busy" });
  let worker = startWith(local, [host]);
  try {
    await listed(worker);
    await worker.calls.rescan("force");
    await delay(10_000);
    const connections = [];
    for (let round = 0; round < 5; round++) {
      await worker.stop();
      const startedAt = performance.now();
      worker = startWith(local, [host], worker.stateDir);
      await Promise.all([
        posted(worker, session, ({ liveness }) => liveness === "alive").then(() =>
          connections.push(performance.now() - startedAt),
        ),
        listed(worker),
      ]);
    }
    report("Connecting again, until a live session shows", median(connections), " ms", 2000);
    await delay(10_000);
    report("A remote wait, until posted here, p95", await measureWaits(worker, session), " ms", 200);

    const turns = [];
    await delay(5000);
    for (let round = 0; round < 5; round++)
      turns.push(await bytesOf(host, () => delay(5000, session.turn(30_000 + round))));
    report("A turn there, with its usage", median(turns), " KB", 10);
    report("An idle minute", await bytesOf(host, () => delay(60_000)), " KB", 10);
  } finally {
    await worker.stop();
    await host.end();
    for (const file of [session.file, session.pointerFile]) fs.rmSync(file);
  }
}

/** Of the `ssh` clients, which the worker's thread has started. */
function clientCpuMs() {
  const read = (file) => fs.readFileSync(file, "utf8");
  const children = fs.readdirSync("/proc/self/task").flatMap((id) => read(`/proc/self/task/${id}/children`).split(" "));
  const clients = children.filter((pid) => pid && read(`/proc/${pid}/comm`) === "ssh\n");
  return clients.reduce((sum, pid) => sum + Number.parseInt(read(`/proc/${pid}/schedstat`), 10) / 1e6, 0);
}

async function measureTen(local) {
  const hosts = [];
  for (let nth = 0; nth < 10; nth++) {
    hosts.push(await startHost(local, `box${nth}`));
    await new ClaudeSession(path.join(hosts[nth].home, ".claude")).turn(9000).run();
  }
  const worker = startWith(local, hosts);
  try {
    await listed(worker);
    await delay(30_000);
    const before = clientCpuMs();
    const own = await cpuMsOf(() => delay(60_000));
    report("Ten idle hosts, with their ssh, of a core", (own + clientCpuMs() - before) / 600, "%", 0.5);
  } finally {
    await worker.stop();
    await Promise.all(hosts.map((host) => host.end()));
  }
}

export async function measure({ scratch, history }) {
  try {
    await measureHistory(fs.mkdtempSync(path.join(scratch, "hosts-")), history());
    await measureTen(fs.mkdtempSync(path.join(scratch, "hosts-")));
  } finally {
    await endStandIns();
  }
}
