import { isDeepStrictEqual } from "node:util";
import { Attention } from "../engine/attention";
import { examine } from "../engine/doctor";
import { Engine } from "../engine/engine";
import type { Host } from "../engine/host";
import { LiveEngine } from "../engine/live-engine";
import { applyStatusLine, planStatusLine } from "../engine/status-line";
import { showPane } from "../system/tmux";
import { OtherWindows } from "./other-windows";
import { Outbox } from "./outbox";
import { pageCalls } from "./pages";
import type { Port, WorkerCalls, WorkerEvents, WorkerSetup } from "./protocol";
import { connect } from "./rpc";
import { searchCalls } from "./search";
import { ShownNotices } from "./shown-notices";
import { findTerminals } from "./terminal-finder";
import { usageCalls } from "./usage";
import { Workspace } from "./workspace";

/** Runs the engine for one editor window, and answers its calls over the port. */
export async function serve(port: Port, host: Host, setup: WorkerSetup): Promise<void> {
  const engine = new Engine(host, setup.configuration);
  const shownNotices = new ShownNotices(host.stateDir);
  const otherWindows = new OtherWindows(host.stateDir);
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
    ...pageCalls(engine),
    ...searchCalls(engine),
    ...usageCalls(live),
    findTerminals: (terminalPids) => findTerminals(host.system, terminalPids, engine.table.live()),
    showPane,
    showInOtherWindow: (key) => engine.steps.attempt("Asking the other windows", () => otherWindows.askToShow(key)),
    async markSeen(keys) {
      await engine.feature(Attention).markSeen(keys.flatMap((key) => engine.table.find(key) ?? []));
      await live.refresh();
    },
    // If that cannot be recorded, a notice in each window is better than none.
    markNoticeShown: async (episode) =>
      (await engine.steps.attempt("Recording a notice", () => shownNotices.markShown(episode))) ?? true,
    ping: () => {},
    stop: async () => void (await Promise.all([live.stop(), otherWindows.close()])),
  });

  await live.start();
  await engine.steps.attempt("Listening for other windows", () =>
    otherWindows.listen((key) => editor.onShowRequest(key), live.onError),
  );
  await engine.steps.attempt("Removing old notices", () => shownNotices.removeOld());
}
