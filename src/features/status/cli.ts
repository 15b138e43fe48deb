import type { FeatureCommands } from "../../cli/program";
import { PLACEHOLDERS, parseFormat } from "./line";
import { status } from "./print";

export const statusCommands: FeatureCommands = (define) =>
  define("status", "one line for tmux or a prompt: the most urgent session, and how many need you", status)
    .option("--format <text>", `your own line, with any of ${PLACEHOLDERS.join(" ")}`, parseFormat)
    .examples({
      status: "83% full, waiting, 2 need you",
      "status --format '{percent} {today}'": "83% $14.49",
    });
