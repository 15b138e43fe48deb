import { isDeepStrictEqual } from "node:util";
import { examine } from "../engine/doctor";
import { Engine } from "../engine/engine";
import type { Host } from "../engine/host";
import { applyStatusLine, planStatusLine } from "../engine/status-line";
import { TimelineReader } from "../engine/timeline";
import { Watch } from "../engine/watch";
import { Ancestry } from "../system/ancestry";
import { Claims } from "./claims";
import { Outbox } from "./outbox";
import type { Port, WorkerCalls, WorkerEvents, WorkerSetup } from "./protocol";
import { connect } from "./rpc";
import { Workspace } from "./workspace";

/** Runs the engine for one editor window, and answers its calls over the port. */
export async function serve(port: Port, host: Host, setup: WorkerSetup): Promise<void> {
  const engine = new Engine(host, setup.configuration);
  const claims = new Claims(host.stateDir);
  const timelines = new Map<string, TimelineReader>();
  let workspace = new Workspace(setup.workspaceFolders);

  const watch = new Watch(engine, {
    onChanges: (changes) => outbox.addChanges(changes),
    onStatus: (status) => outbox.setStatus(status),
  });
  const outbox: Outbox = new Outbox(
    (session) => workspace.place(session),
    (update) => editor.onUpdate(update),
    watch.onError,
  );

  const editor = connect<WorkerEvents, WorkerCalls>(port, {
    async configure({ configuration, workspaceFolders }) {
      if (!isDeepStrictEqual(workspaceFolders, workspace.folders)) {
        workspace = new Workspace(workspaceFolders);
        outbox.addChanges(engine.table.all().map((session) => ({ event: "changed", session })));
      }
      await watch.configure(configuration);
    },
    checkEverything: () => watch.checkEverything(),
    async rescan(mode) {
      const result = await watch.rescan(mode);
      await outbox.flushed();
      return result;
    },
    async doctor() {
      await watch.recheck();
      return examine(engine, watch.status().problems, (monitor) => watch.followers.get(monitor)?.watcher.state);
    },
    planStatusLine: (action) => planStatusLine(engine, action),
    async applyStatusLine(action, home, edit) {
      await applyStatusLine(engine, action, home, edit);
      await watch.recheck();
    },
    async readTimeline(key) {
      const source = engine.sourceOf(key);
      if (!source) return undefined;
      if (timelines.get(key)?.source.path !== source.path) timelines.set(key, new TimelineReader(source));
      return timelines.get(key)?.read();
    },
    closeTimeline: (key) => void timelines.delete(key),
    async lineages(pids) {
      const ancestry = new Ancestry(await host.system.processes());
      return pids.map((pid) => ancestry.lineOf(pid));
    },
    // If the claim cannot be recorded, a notice in each window is better than none.
    claimNotice: async (episode) =>
      (await engine.steps.attempt("Recording a notice", () => claims.claim(episode))) ?? true,
    ping: () => {},
    stop: () => watch.stop(),
  });

  await watch.start();
  await engine.steps.attempt("Removing old notices", () => claims.removeOld());
}
