import fs from "node:fs/promises";
import path from "node:path";
import type { Feature, FeatureContext, RootFeature } from "../../engine/feature";
import { type DoctorSection, type Finding, ok, trouble } from "../../model/problem";
import { DAY } from "../../model/time";
import { duration } from "../../model/words";
import { ifGone } from "../../system/errors";
import { writeWhole } from "../../system/write-whole";
import { CHANNELS, type ChannelName } from "./types";

const SHOWN_MS = 7 * DAY;
const TRY_AGAIN = 'Then run "Test alert" (in the CLI: test-alert), which shows the program\'s own message.';
const FIXES = {
  desktop: `Check that notifications work on this desktop (Linux needs gdbus), or turn the setting off. ${TRY_AGAIN}`,
  sound: `Check that this machine can play sounds, or turn the setting off. ${TRY_AGAIN}`,
  command: `Give the program and each argument as an entry of its own: no shell is used. ${TRY_AGAIN}`,
};

export const alertsFolder = (stateDir: string): string => path.join(stateDir, "alerts");

/** The last failure of each channel. It is saved, since Doctor may be asked in another window than the one that failed. */
export class AlertFailures implements Feature {
  readonly #failedHere = new Set<ChannelName>();

  constructor(private readonly context: FeatureContext) {}

  openRoot(): RootFeature {
    return {};
  }

  /** With no failure, the channel works again. */
  async record(channel: ChannelName, failure: string | undefined): Promise<void> {
    const { report, steps } = this.context;
    if (failure) this.#failedHere.add(channel);
    else this.#failedHere.delete(channel);
    const problem = { code: "alert-failed", path: `contextRing.alerts.${channel}`, fix: FIXES[channel] } as const;
    const message = `An alert could not be sent: ${failure}.`;
    report(`alert ${channel}`, failure ? [{ ...problem, message, affectsFigures: false }] : []);
    await steps.attempt(`Recording the outcome of an alert (${channel})`, async () => {
      const file = this.#fileOf(channel);
      if (!failure) return fs.rm(file, { force: true });
      await fs.mkdir(path.dirname(file), { recursive: true, mode: 0o700 });
      await writeWhole(file, failure);
    });
  }

  /** A channel that the user has since turned off has no problem. */
  async tidy(): Promise<void> {
    const settings = this.context.settings();
    for (const channel of this.#failedHere) {
      const isOn = channel === "command" ? settings["alerts.command"].length > 0 : settings[`alerts.${channel}`];
      if (!isOn) await this.record(channel, undefined);
    }
  }

  async diagnose(): Promise<DoctorSection> {
    const findings = await this.context.steps.attempt("Reading which alerts failed", async () =>
      (await Promise.all(CHANNELS.map((channel) => this.#savedFailure(channel)))).flat(),
    );
    return { title: "Alerts", findings: findings?.length ? findings : [ok("No alert has failed.")] };
  }

  async #savedFailure(channel: ChannelName): Promise<Finding[]> {
    const file = this.#fileOf(channel);
    const ageMs = Date.now() - ((await fs.stat(file).catch(ifGone))?.mtimeMs ?? 0);
    const failure = ageMs < SHOWN_MS && (await fs.readFile(file, "utf8").catch(ifGone));
    const subject = `The last alert through contextRing.alerts.${channel}`;
    return failure ? [trouble(`${subject} failed ${duration(ageMs)} ago: ${failure}.`, FIXES[channel])] : [];
  }

  #fileOf(channel: ChannelName): string {
    return path.join(alertsFolder(this.context.stateDir), `${channel}.failed`);
  }
}
