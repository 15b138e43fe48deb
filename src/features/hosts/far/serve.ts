// The worker on another host. It answers over its standard streams, and ends when the link does.
import type { Host } from "../../../engine/host";
import type { LiveEngine } from "../../../engine/live-engine";
import { SECOND } from "../../../model/time";
import { waitAtMost } from "../../../system/waiting";
import type { WorkerSetup } from "../../../worker/protocol";
import { type FeatureCalls, serve } from "../../../worker/service";
import { Attention } from "../../attention/attention";
import { portOver } from "../wire";
import { farCalls } from "./calls";

const CHECK_MS = 10 * SECOND;
/** A link that has frozen never closes by itself. Counted rather than timed, since this host may sleep too. */
const SILENT_CHECKS = 6;
const STOP_MS = 2 * SECOND;

export function serveOverStreams(host: Host, featureCalls: FeatureCalls[]): void {
  let running: LiveEngine | undefined;
  let isEnding = false;
  let silentChecks = 0;
  const end = () => {
    if (isEnding) return;
    isEnding = true;
    void waitAtMost(STOP_MS, Promise.resolve(running?.stop())).finally(() => process.exit());
  };
  const port = portOver(process.stdin, process.stdout, { check: (message) => message, onFault: end });
  process.stdin.on("close", end);
  process.stdout.on("error", end);
  process.on("SIGHUP", end).on("SIGTERM", end);
  setInterval(() => ++silentChecks > SILENT_CHECKS && end(), CHECK_MS);

  port.on("message", (message) => {
    silentChecks = 0;
    // The first message is the setup. All others are calls, for which `serve` listens.
    if (running) return;
    const setup = message as WorkerSetup;
    const ownCalls: FeatureCalls = (live) => {
      running = live;
      live.engine.feature(Attention).noteFirstRun(setup.hostAddedAt ?? Date.now());
      return farCalls(live);
    };
    void serve(port, host, setup, [...featureCalls, ownCalls]);
  });
}
