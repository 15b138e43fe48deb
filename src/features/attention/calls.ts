import type { LiveEngine } from "../../engine/live-engine";
import { Attention } from "./attention";
import { ShownNotices } from "./shown-notices";
import type { AttentionCalls } from "./types";

export function attentionCalls(live: LiveEngine): AttentionCalls {
  const { engine } = live;
  const shownNotices = new ShownNotices(engine.host.stateDir);
  void engine.steps.attempt("Removing old notices", () => shownNotices.removeOld());
  return {
    async markSeen(keys) {
      await engine.feature(Attention).markSeen(keys.flatMap((key) => engine.table.find(key) ?? []));
      await Promise.all([live.refresh(), live.review()]);
    },
    // If that cannot be recorded, a notice in each window is better than none.
    markNoticeShown: async (episode) =>
      (await engine.steps.attempt("Recording a notice", () => shownNotices.markShown(episode))) ?? true,
  };
}
