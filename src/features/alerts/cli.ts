import { watch } from "../../cli/commands";
import type { CommonOptions } from "../../cli/options";
import { print, printJson, SCHEMA, warn } from "../../cli/output";
import type { FeatureCommands } from "../../cli/program";
import type { Engine } from "../../engine/engine";

async function localChannels(engine: Engine) {
  const channels = new (await import("./channels")).Channels(engine);
  channels.isRemote = false;
  return channels;
}

async function watchAndAlert(engine: Engine, options: CommonOptions & { alerts?: boolean }): Promise<number> {
  if (!options.alerts) return watch(engine, options);
  const [{ Alerter }, channels] = await Promise.all([import("./alerter"), localChannels(engine)]);
  if (channels.usable.length === 0)
    console.error("No alert can be sent from here. Set alerts.command, or run test-alert to see why.");
  return watch(engine, options, (live) => new Alerter(engine, channels, live.onError));
}

async function testAlert(engine: Engine, { json }: CommonOptions): Promise<number> {
  const results = await (await localChannels(engine)).test();
  if (json) printJson({ schema: SCHEMA, channels: results, problems: engine.problems() });
  else {
    for (const { message } of results) print(message);
    warn(engine.settingProblems);
  }
  const outcomes = results.map(({ outcome }) => outcome);
  return outcomes.includes("sent") && !outcomes.includes("failed") ? 0 : 1;
}

export const alertCommands: FeatureCommands = (define) => {
  define("watch", "follow the sessions and print each change", watchAndAlert)
    .option("--alerts", "also alert you to what needs you, on the desktop and through alerts.command")
    .examples({ "watch --alerts": "alerts with no editor open", "watch --json": "one line of JSON for each change" });
  define("test-alert", "send an alert through the desktop, the sound and alerts.command", testAlert).examples({
    "test-alert": "says of each way whether it worked",
  });
};
