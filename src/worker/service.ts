import { isDeepStrictEqual } from "node:util";
import { examine } from "../engine/doctor";
import { Engine } from "../engine/engine";
import type { Host } from "../engine/host";
import { LiveEngine } from "../engine/live-engine";
import { Projects } from "../engine/projects";
import { NOWHERE } from "../model/places";
import { showPane } from "../system/tmux";
import { Launches } from "./launches";
import { OtherWindows } from "./other-windows";
import { Outbox } from "./outbox";
import type { Port, WorkerCalls, WorkerEvents, WorkerSetup } from "./protocol";
import { connect } from "./rpc";
import { findTerminals, sight } from "./terminal-finder";
import { Workspace } from "./workspace";

/** Gives the calls that a feature answers. */
export type FeatureCalls = (live: LiveEngine) => object;

/** Runs the engine for one editor window, here or on another host, and answers its calls over the port. */
export async function serve(port: Port, host: Host, setup: WorkerSetup, featureCalls: FeatureCalls[]): Promise<void> {
  const engine = new Engine(host, setup.configuration);
  const otherWindows = new OtherWindows(host.stateDir);
  const launches = new Launches(host.stateDir, host.system);
  const clues = { all: () => engine.table.all(), launcherOf: (key: string) => launches.launcherOf(key) };
  const placeAllAgain = () => outbox.addChanges(engine.table.all().map((session) => ({ event: "changed", session })));
  const projects = new Projects(engine, placeAllAgain);
  let workspace = new Workspace(setup.workspaceFolders, projects);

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
    ...featureCalls.reduce<object>((calls, callsFor) => Object.assign(calls, callsFor(live)), {}),
    async configure({ configuration, workspaceFolders }) {
      if (!isDeepStrictEqual(workspaceFolders, workspace.folders)) {
        workspace = new Workspace(workspaceFolders, projects);
        placeAllAgain();
      }
      await live.configure(configuration);
    },
    checkEverything: () => live.checkEverything(),
    async settle() {
      await live.review();
      await outbox.flushed();
    },
    async rescan(mode) {
      const result = await live.rescan(mode);
      await outbox.flushed();
      return result;
    },
    async doctor() {
      await live.recheck();
      return examine(engine, engine.problems(), (root) => live.schedulers.get(root)?.watcher.state);
    },
    findTerminals: (terminalPids) => findTerminals(host.system, terminalPids, engine.table.live(), clues),
    async sight(key, terminalPids) {
      const session = engine.table.find(key);
      return session ? sight(host.system, terminalPids, session, { ...clues, live: engine.table.live() }) : NOWHERE;
    },
    claimLaunch: (key) => launches.claim(key),
    forgetLaunch: (key) => launches.forget(key),
    showPane,
    showInOtherWindow: (key) => engine.steps.attempt("Asking the other windows", () => otherWindows.askToShow(key)),
    ping: () => {},
    stop: async () => void (await Promise.all([live.stop(), otherWindows.close()])),
  });

  await live.start();
  if (setup.hostAddedAt !== undefined) return;
  await engine.steps.attempt("Listening for other windows", () =>
    otherWindows.listen((key) => editor.onShowRequest(key), live.onError),
  );
}
