import type { FeatureCommands } from "../../cli/program";

export const usageCommands: FeatureCommands = (define) =>
  define("usage", "add up tokens and API-equivalent cost", async (engine, options) =>
    (await import("./print")).usage(engine, options),
  )
    .option("--by <grouping>", "day (the default), week, month, project, model, agent, host or session")
    .option("--since <date>", "the first day, such as 2026-10-01")
    .option("--until <date>", "the last day")
    .option("--timezone <zone>", "such as Europe/Berlin (default: this machine's)")
    .option("--csv", "print CSV");
