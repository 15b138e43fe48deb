import type { LiveEngine } from "../../engine/live-engine";
import { Alerter } from "./alerter";
import { Channels } from "./channels";
import type { AlertCalls } from "./types";

export function alertCalls(live: LiveEngine): AlertCalls {
  const { engine } = live;
  const channels = new Channels(engine);
  const alerter = new Alerter(engine, channels, live.onError);
  live.followers.push(alerter);
  return {
    async noteWindow({ isInUse, isRemote }) {
      channels.isRemote = isRemote;
      await engine.steps.attempt("Recording that this window is in use", () => alerter.windows.setOwn(isInUse));
    },
    noteShown: (key) => alerter.markDealtWith(key),
    testAlert: () => channels.test(),
  };
}
