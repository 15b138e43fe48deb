import path from "node:path";
import type { Home, HomeContext } from "../agent";
import { folderIfAgents } from "../shared/hooks/drop-in";
import type { Hook } from "../shared/hooks/hook";
import { HookedHome } from "../shared/hooks/hooked-home";
import { pluginHead } from "../shared/hooks/scripts";

/** Pi asks for no approval itself. An extension's dialog needs the user if it opens in a turn. */
const EXTENSION = `
export default quietly((pi) => {
  let isInTurn = false;
  const on = (name, stateOf) =>
    pi.on(name, quietly((event, ctx) => {
      const isJob = ctx.mode === "print" || ctx.mode === "json";
      report(ctx.sessionManager.getSessionId(), { state: stateOf(event), isJob });
    }));
  on("session_start", () => "started");
  on("agent_start", () => ((isInTurn = true), "running"));
  on("agent_end", () => ((isInTurn = false), "running"));
  on("ui_prompt_start", ({ kind }) => (!isInTurn ? "dialog" : kind === "confirm" ? "approval" : "question"));
  on("ui_prompt_end", () => "running");
  on("session_shutdown", () => "ended");
});
`;

const hookOf = ({ dir, namedDir, environment }: HomeContext): Hook => ({
  agentId: "pi",
  gain: "Each session has a sign of life and a terminal to jump to, and an extension's question shows as a wait.",
  cost: "Pi's start screen lists context-ring.js. It applies from Pi's next start, or /reload.",
  findFolder: () => folderIfAgents(dir, namedDir === path.join(environment().userHome, ".pi", "agent")),
  filesIn: (folder, reports) => ({
    [path.join(folder, "extensions", "context-ring.js")]: pluginHead(reports) + EXTENSION,
  }),
  provesLife: true,
});

export const withHook = (home: Home, context: HomeContext): Home => new HookedHome(home, hookOf(context), context);
