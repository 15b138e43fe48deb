import type { LiveEngine } from "../../engine/live-engine";
import type { ConnectCalls } from "../../model/bridge";
import { applyOffer, listOffers } from "./offers";

export const connectCalls = (live: LiveEngine): ConnectCalls => ({
  listOffers: (action, agentIds) => listOffers(live.engine, action, agentIds),
  async applyOffer(action, offer) {
    await applyOffer(live.engine, action, offer);
    await live.recheck();
  },
});
