import path from "node:path";
import type { Home, HomeContext } from "../agent";
import type { Hook } from "../shared/hooks/hook";
import { HookedHome } from "../shared/hooks/hooked-home";
import { pluginHead } from "../shared/hooks/scripts";
import { xdgFolders } from "./folders";

/** Version 1 calls `server`, and version 2 `setup`, once for each project. */
const PLUGIN = `
const OPENS = { "permission.asked": "approval", "question.asked": "question", "form.created": "question" };
const ANSWERS = /^(permission|question|form)\\.(replied|rejected|cancelled)$/;
const ENDS_TURN = /^session\\.(idle|execution\\.(succeeded|failed|interrupted))$/;
// The open requests, by id. Every copy of the plugin in a process hears each event.
const open = (globalThis[Symbol.for("context-ring.open")] ??= new Map());

function reportOldest(session) {
  const oldest = [...open.values()].find((request) => request.session === session);
  report(session, { state: oldest?.state ?? "running" });
}

const hear = quietly((type, fields) => {
  const { id, requestID = id, sessionID } = fields.form ?? fields;
  if (Object.hasOwn(OPENS, type) && !open.has(id)) {
    const isFirst = ![...open.values()].some(({ session }) => session === sessionID);
    open.set(id, { session: sessionID, state: OPENS[type] });
    if (isFirst) reportOldest(sessionID);
  }
  for (const [key, { session }] of open) {
    if (!(ANSWERS.test(type) && key === requestID) && !(ENDS_TURN.test(type) && session === sessionID)) continue;
    open.delete(key);
    reportOldest(session);
  }
});

export default {
  id: "context-ring",
  server: async () => ({ event: async ({ event }) => hear(event.type, event.properties) }),
  setup(ctx) {
    const stop = new AbortController();
    const listen = async () => {
      for await (const event of ctx.event.subscribe({ signal: stop.signal })) hear(event.type, event.data);
    };
    listen().catch(() => {});
    return () => stop.abort();
  },
};
`;

const hookOf = ({ environment }: HomeContext): Hook => ({
  agentId: "opencode",
  gain: "Approvals show as waits.",
  cost: "With any plugin, OpenCode 1 does not start until it has installed @opencode-ai/plugin from npm into its settings folder. Until that has worked once, each start without a network takes over a minute. OpenCode 2 has no such wait.",
  findFolder: async () => xdgFolders("config", environment())[0],
  filesIn: (folder, reports) => ({ [path.join(folder, "plugins", "context-ring.js")]: pluginHead(reports) + PLUGIN }),
});

export const withHook = (home: Home, context: HomeContext): Home => new HookedHome(home, hookOf(context), context);
