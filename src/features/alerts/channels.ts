import { SCHEMA } from "../../cli/output";
import type { Engine } from "../../engine/engine";
import { errorMessage } from "../../model/problem";
import { oneLine } from "../../model/text";
import { expandFolder } from "../../system/paths";
import { desktopOf, type TakeBack } from "./desktop";
import { AlertFailures } from "./failures";
import { ProgramError, programRunner } from "./run";
import { type Alert, CHANNELS, type ChannelName, type TestResult } from "./types";

type Send = (alert: Alert) => Promise<TakeBack | undefined>;

const TEST_TEXT = "This is how you will hear that an agent needs you.";
const TEST: Alert = { kind: "test", title: "Context Ring", message: TEST_TEXT, messageWithText: TEST_TEXT, keys: [] };
const LABELS = { desktop: "Desktop", sound: "Sound", command: "Command" };

/** The ways in which an alert reaches the user. */
export class Channels {
  /** Whether the user sits at another machine. A window is taken for remote until it has said otherwise. */
  isRemote = true;

  constructor(
    private readonly engine: Engine,
    private readonly run = programRunner(),
  ) {}

  get usable(): ChannelName[] {
    return CHANNELS.filter((channel) => typeof this.#senderOf(channel) === "function");
  }

  /** A failure, of this or of taking it back, becomes a problem. */
  async send(channel: ChannelName, alert: Alert): Promise<TakeBack | undefined> {
    const sender = this.#senderOf(channel);
    if (typeof sender !== "function") return undefined;
    const takeBack = await this.#recording(channel, sender(alert)).catch(() => undefined);
    return takeBack && (() => this.#recording(channel, takeBack()).catch(() => {}));
  }

  test(): Promise<TestResult[]> {
    const results = CHANNELS.map(async (channel): Promise<TestResult> => {
      const result = (outcome: TestResult["outcome"], text: string) => ({
        channel,
        outcome,
        message: oneLine(`${LABELS[channel]}: ${text}`),
      });
      const sender = this.#senderOf(channel);
      if (typeof sender !== "function") return result("off", sender);
      return this.#recording(channel, sender(TEST)).then(
        () => result("sent", "sent."),
        (error) =>
          result("failed", `${errorMessage(error)}. ${error instanceof ProgramError ? error.errorOutput : ""}`),
      );
    });
    return Promise.all(results);
  }

  async #recording<Value>(channel: ChannelName, sending: Promise<Value>): Promise<Value> {
    const failure = await sending.then(() => undefined, errorMessage);
    await this.engine.feature(AlertFailures).record(channel, failure);
    return sending;
  }

  /** Returns the channel's sender, or a sentence that says why the channel is not used. */
  #senderOf(channel: ChannelName): Send | string {
    const { settings, host } = this.engine;
    if (channel === "command")
      return settings["alerts.command"].length > 0 ? (alert) => this.#runCommand(alert) : "none is set.";
    if (!settings[`alerts.${channel}`]) return "turned off.";
    const desktop = desktopOf(process.platform, host.variables, this.run);
    if (!desktop || this.isRemote) return "not used on a remote host, or without a desktop.";
    if (channel === "desktop") return ({ title, messageWithText }) => desktop.notify(title, messageWithText);
    return () => desktop.playSound().then(() => undefined);
  }

  async #runCommand({ kind, title, message, messageWithText, keys }: Alert): Promise<TakeBack> {
    const tell = async (event: "raised" | "cleared") => {
      // The settings may have changed by the time that an alert is cleared.
      const { settings, host } = this.engine;
      const [program, ...args] = settings["alerts.command"];
      if (program === undefined) return;
      const text = settings["alerts.showText"] ? messageWithText : message;
      const input = `${JSON.stringify({ schema: SCHEMA, event, kind, title, message: text, keys })}\n`;
      await this.run([program.startsWith("~") ? expandFolder(program, host.userHome) : program, ...args], { input });
    };
    await tell("raised");
    return () => tell("cleared");
  }
}
