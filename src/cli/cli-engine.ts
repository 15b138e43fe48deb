import { Engine } from "../engine/engine";
import type { Host } from "../engine/host";
import { configurationFrom, sourcesFrom } from "./configuration";
import type { CommonOptions } from "./options";
import { withProgress } from "./progress";
import type { SettingsSource } from "./settings-files";

/** The engine as a command runs it: with the user's settings, and with progress on standard error. */
export class CliEngine extends Engine {
  readonly sources: SettingsSource[];

  constructor(host: Host, options: CommonOptions) {
    const sources = sourcesFrom(options, host);
    super(host, configurationFrom(options, host, sources));
    this.sources = sources;
    const problems = sources.flatMap(({ problem }) => problem ?? []);
    this.settingProblems = [...problems, ...this.settingProblems];
    this.report("settings files", problems);
  }

  override list(...args: Parameters<Engine["list"]>) {
    return withProgress(this, super.list(...args));
  }

  override rescan(...args: Parameters<Engine["rescan"]>) {
    return withProgress(this, super.rescan(...args));
  }
}
