import type { FeatureCommands } from "../../cli/program";
import { connectAgents } from "./print";
import { statusLine } from "./status-line";

export const connectCommands: FeatureCommands = (define, program) => {
  define("connect", "list what each agent would gain from a hook or the bridge, and ask", connectAgents("install"))
    .argument("[agent...]", "such as claude or gemini (default: all that are found)")
    .option("--yes", "connect without asking")
    .examples({ connect: "asks about each agent", "connect gemini --yes": "from a script" });
  define("disconnect", "remove the hooks and the bridge", connectAgents("uninstall"))
    .argument("[agent...]")
    .examples({ "disconnect gemini": "one agent", disconnect: "all of them" });

  const parent = program
    .command("statusline")
    .description("connect or disconnect Claude Code's status line")
    .examples({ "statusline install": "in every Claude Code folder" });
  define("install", "put the bridge in front of your status line command", statusLine("install"), parent);
  define("uninstall", "remove the bridge and restore what was there", statusLine("uninstall"), parent);
};
