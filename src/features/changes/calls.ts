import type { LiveEngine } from "../../engine/live-engine";
import { Attention } from "../attention/attention";
import { Changes } from "./changes";
import { RealPaths } from "./disk";
import { readHandoff } from "./handoff";
import { readChanges, readFolders, readTotal } from "./read";
import { TouchedScan } from "./touched";
import type { ChangesCalls } from "./types";

export function changesCalls(live: LiveEngine): ChangesCalls {
  const { engine, onError } = live;
  let running: { id: number; scan: TouchedScan } | undefined;

  return {
    changesOf: async (key, span) => readChanges(engine, engine.table.get(key), span),
    foldersOf: async (key) => readFolders(engine, engine.table.get(key)),
    totalOf: async (key) => readTotal(engine, engine.table.get(key)),
    async changedByLive() {
      await live.review();
      return engine.feature(Changes).changedByLive();
    },
    realPathOf: (file) => new RealPaths().of(file),
    async markCheckoutSeen(key) {
      await engine.feature(Attention).markSeen([{ ...engine.table.get(key), attention: null }]);
      await live.review();
    },
    handoffOf: async (key) => readHandoff(engine, engine.table.get(key)),
    startTouched(id, file) {
      running?.scan.stop();
      running = { id, scan: new TouchedScan(engine, file) };
      running.scan.run().catch(onError);
    },
    touchedSoFar: (id) => (running?.id === id ? running.scan.result : undefined),
    stopTouched(id) {
      if (running?.id !== id) return;
      running.scan.stop();
      running = undefined;
    },
  };
}
