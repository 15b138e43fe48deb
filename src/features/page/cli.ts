import { parseCount } from "../../cli/options";
import type { FeatureCommands } from "../../cli/program";
import type { ShowOptions } from "./show";

export const pageCommands: FeatureCommands = (define) =>
  define<ShowOptions>("show", "show a session's conversation, as Markdown", async (engine, options) =>
    (await import("./show")).show(engine, options),
  )
    .argument("<id>", "as `sessions` prints it")
    .option("--last <n>", "only your last n prompts, with what followed each", parseCount)
    .option("--no-pager", "in a terminal, print it without $PAGER")
    .examples({ "show 3f2a --last 1": "how it ended", "show 3f2a > talk.md": "all of it, in a file" });
