import type { LiveEngine } from "../../engine/live-engine";
import type { BridgeCalls } from "../../model/bridge";
import { applyStatusLine, planStatusLine } from "./bridges";

export const statusLineCalls = (live: LiveEngine): BridgeCalls => ({
  planStatusLine: (action) => planStatusLine(live.engine, action),
  async applyStatusLine(action, home, edit) {
    await applyStatusLine(live.engine, action, home, edit);
    await live.recheck();
  },
});
