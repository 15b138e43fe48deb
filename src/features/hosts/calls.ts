import type { LiveEngine } from "../../engine/live-engine";
import { wayTo } from "./commands";
import { Hosts } from "./hosts";
import type { HostsCalls } from "./types";

export function hostCalls(live: LiveEngine): HostsCalls {
  const { engine } = live;
  const hosts = engine.feature(Hosts).all;

  /** The session as its host told it, with the commands that are to be run there. */
  function find(key: string) {
    const host = hosts.get(engine.table.get(key).host ?? "");
    const session = host?.sessions.known.all.get(key)?.session;
    if (!host || !session) throw new Error("That session is no longer listed.");
    return { host, session };
  }

  return {
    async wayToJump(key) {
      const { host, session } = find(key);
      const inTmux = await host.calls.selectPane(key);
      if (inTmux) return wayTo(host.setting, inTmux, null);
      return session.attach ? wayTo(host.setting, session.attach, session.cwd) : undefined;
    },
    async wayToResume(key) {
      const { host, session } = find(key);
      return session.resume ? wayTo(host.setting, session.resume, session.cwd) : undefined;
    },
    async tryHost(name) {
      await live.recheck();
      const host = hosts.get(name);
      if (!host)
        return (
          engine.settingProblems.find(({ path }) => path.endsWith(".hosts"))?.message ?? "It is not in the settings."
        );
      host.connect();
      await host.listed();
      const { failure } = host.state;
      return failure && `${failure.message} ${failure.fix}`;
    },
    async removeCopyFrom(name) {
      const host = hosts.get(name);
      host?.connect();
      await host?.listed();
      return (
        (await host?.attempt("Removing the engine's copy", () => host.calls.removeCopy().then(() => true))) ?? false
      );
    },
  };
}
