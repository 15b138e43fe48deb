import { parseCount } from "../../cli/options";
import type { FeatureCommands } from "../../cli/program";
import type { SearchOptions } from "./print";

export const searchCommands: FeatureCommands = (define) =>
  define<SearchOptions>("search", "find a prompt or reply in any session, newest first", async (engine, options) =>
    (await import("./print")).search(engine, options),
  )
    .argument("<text>", "matched as it is, ignoring case")
    .option("--tools", "also look in tool calls and their results")
    .option("--limit <n>", "the most hits to list", parseCount, 50)
    .examples({ "search 'rate limit'": "where that was said", "search ENOSPC --tools": "also in the output of tools" });
