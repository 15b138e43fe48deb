import type { LiveEngine } from "../../engine/live-engine";
import { Attention } from "../attention/attention";
import { Changes } from "./changes";
import { RealPaths } from "./disk";
import { readHandoff } from "./handoff";
import { readChanges } from "./read";
import { TouchedScan } from "./touched";
import { type ChangesCalls, totalOf } from "./types";

export function changesCalls(live: LiveEngine): ChangesCalls {
  const { engine, onError } = live;
  let running: { id: number; scan: TouchedScan } | undefined;

  function sessionOf(key: string) {
    const session = engine.table.find(key);
    if (!session) throw new Error("That session is no longer listed.");
    return session;
  }

  return {
    changesOf: async (key, span) => readChanges(engine, sessionOf(key), span),
    totalOf: async (key) => totalOf(await readChanges(engine, sessionOf(key))),
    async changedByLive() {
      await live.review();
      return engine.feature(Changes).changedByLive();
    },
    realPathOf: (file) => new RealPaths().of(file),
    async markCheckoutSeen(key) {
      await engine.feature(Attention).markSeen([{ ...sessionOf(key), attention: null }]);
      await live.review();
    },
    handoffOf: async (key) => readHandoff(engine, sessionOf(key)),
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
