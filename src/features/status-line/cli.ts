import type { FeatureCommands } from "../../cli/program";
import { statusLine } from "./print";

export const statusLineCommands: FeatureCommands = (define, program) => {
  const parent = program.command("statusline").description("connect or disconnect Claude Code's status line");
  define("install", "put the bridge in front of your status line command", statusLine("install"), parent);
  define("uninstall", "remove the bridge and restore what was there", statusLine("uninstall"), parent);
};
