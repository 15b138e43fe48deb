import fs from "node:fs";
import path from "node:path";
import { vi } from "vitest";
import { Alerter } from "../../../src/features/alerts/alerter";
import { Channels } from "../../../src/features/alerts/channels";
import { World } from "../../support/world";

export const ask = (session, command = "rm -rf build") =>
  session.reply(20_000, { tool: ["Bash", { command }] }).status("waiting", { waitingFor: "permission prompt" });
export const answer = (session) => session.toolResult().status("busy");

/** Windows whose `alerts.command` writes down what it is told, and a clock that the test moves. */
export class AlertWorld extends World {
  log = path.join(this.home, "told");
  command = ["sh", "-c", 'cat >>"$0"', this.log];
  windows = [];

  told() {
    const lines = fs.existsSync(this.log) ? fs.readFileSync(this.log, "utf8").split("\n") : [];
    return lines.filter(Boolean).map((line) => JSON.parse(line));
  }

  events() {
    return this.told().map(({ event }) => event);
  }

  running(title = "Cleanup") {
    return this.claude({ cwd: "/projects/acme-api" }).turn(20_000, title).run();
  }

  async openWindow(settings = {}) {
    const watch = await this.watch({ "alerts.command": this.command, ...settings });
    const alerter = new Alerter(watch.engine, new Channels(watch.engine), watch.onError);
    alerter.onChanges(watch.changes);
    watch.followers.push(alerter);
    this.windows.push({ watch, alerter });
    this.pass(1);
  }

  /** The clock otherwise stands still, however slow the machine is. */
  pass(seconds) {
    vi.setSystemTime(Date.now() + seconds * 1000);
  }

  /** Every window reads what is new. Then the time passes, and each looks for alerts that are due. */
  async after(seconds) {
    for (const { watch } of this.windows) await watch.recheck();
    this.pass(seconds);
    await Promise.all(this.windows.map(({ alerter }) => alerter.check()));
    // Windows that check at the same moment can each be refused the lock.
    for (const { alerter } of this.windows) await alerter.check();
  }
}
