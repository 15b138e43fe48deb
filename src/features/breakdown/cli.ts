import type { FeatureCommands } from "../../cli/program";

export const breakdownCommands: FeatureCommands = (define) =>
  define("inspect", "show what a session's context holds", async (engine, options) =>
    (await import("./inspect")).inspect(engine, options),
  )
    .argument("<id>", "as `sessions` prints it")
    .examples({ "inspect 3f2a": "what fills its window" });
