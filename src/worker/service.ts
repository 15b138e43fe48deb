import { isDeepStrictEqual } from "node:util";
import { examine } from "../engine/doctor";
import { Engine } from "../engine/engine";
import type { Host } from "../engine/host";
import { LiveEngine } from "../engine/live-engine";
import { applyStatusLine, planStatusLine } from "../engine/status-line";
import { EventFollower } from "../index/event-follower";
import { TimelineReducer } from "../index/timeline";
import { Ancestry } from "../system/ancestry";
import { Outbox } from "./outbox";
import type { Port, WorkerCalls, WorkerEvents, WorkerSetup } from "./protocol";
import { connect } from "./rpc";
import { ShownNotices } from "./shown-notices";
import { usageCalls } from "./usage";
import { Workspace } from "./workspace";

/** Runs the engine for one editor window, and answers its calls over the port. */
export async function serve(port: Port, host: Host, setup: WorkerSetup): Promise<void> {
  const engine = new Engine(host, setup.configuration);
  const shownNotices = new ShownNotices(host.stateDir);
  const timelines = new Map<string, EventFollower<TimelineReducer>>();
  const placeAllAgain = () => outbox.addChanges(engine.table.all().map((session) => ({ event: "changed", session })));
  let workspace = new Workspace(setup.workspaceFolders, placeAllAgain);

  const live = new LiveEngine(engine, {
    onChanges: (changes) => outbox.addChanges(changes),
    onStatus: (status) => outbox.setStatus(status),
  });
  const outbox: Outbox = new Outbox(
    (session) => workspace.place(session),
    (update) => editor.onUpdate(update),
    live.onError,
  );

  const editor = connect<WorkerEvents, WorkerCalls>(port, {
    async configure({ configuration, workspaceFolders }) {
      if (!isDeepStrictEqual(workspaceFolders, workspace.folders)) {
        workspace = new Workspace(workspaceFolders, placeAllAgain);
        placeAllAgain();
      }
      await live.configure(configuration);
    },
    checkEverything: () => live.checkEverything(),
    async rescan(mode) {
      const result = await live.rescan(mode);
      await outbox.flushed();
      return result;
    },
    async doctor() {
      await live.recheck();
      return examine(engine, engine.problems(), (root) => live.schedulers.get(root)?.watcher.state);
    },
    planStatusLine: (action) => planStatusLine(engine, action),
    async applyStatusLine(action, home, edit) {
      await applyStatusLine(engine, action, home, edit);
      await live.recheck();
    },
    async readTimeline(key) {
      const session = engine.table.find(key);
      const transcripts = session && engine.rootOf(session)?.index.transcripts;
      if (!transcripts || !session.transcript) return undefined;
      if (timelines.get(key)?.unit !== session.transcript)
        timelines.set(key, new EventFollower(transcripts, session.transcript, () => new TimelineReducer()));
      return (await timelines.get(key)?.read())?.timeline();
    },
    closeTimeline: (key) => void timelines.delete(key),
    ...usageCalls(live),
    async lineages(pids) {
      const ancestry = new Ancestry(await host.system.processes());
      return pids.map((pid) => ancestry.lineOf(pid));
    },
    // If the claim cannot be recorded, a notice in each window is better than none.
    claimNotice: async (episode) =>
      (await engine.steps.attempt("Recording a notice", () => shownNotices.markShown(episode))) ?? true,
    ping: () => {},
    stop: () => live.stop(),
  });

  await live.start();
  await engine.steps.attempt("Removing old notices", () => shownNotices.removeOld());
}
