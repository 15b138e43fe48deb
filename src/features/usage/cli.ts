import { Option } from "commander";
import { parseChoice } from "../../cli/options";
import type { FeatureCommands } from "../../cli/program";
import { PERIODS } from "../../model/periods";
import type { UsageOptions } from "./print";
import { DIMENSIONS } from "./types";

const GROUPINGS = [...PERIODS, ...DIMENSIONS];

export const usageCommands: FeatureCommands = (define) =>
  define<UsageOptions>(
    "usage",
    "add up tokens and API-equivalent cost, and show plan limits",
    async (engine, options) => (await import("./print")).usage(engine, options),
  )
    .addOption(
      new Option("--by <grouping>", "what a row is")
        .choices(GROUPINGS)
        .default("day")
        .argParser((typed) => parseChoice(typed, GROUPINGS)),
    )
    .option("--since <date>", "the first day: today, 7d, last-week, 2026-10, 2026-10-01, …")
    .option("--until <date>", "the last day")
    .option("--timezone <zone>", "such as Europe/Berlin (default: this machine's)")
    .option("--csv", "print CSV")
    .examples({
      "usage --since today --by session": "where today's money went",
      "usage --since 7d --by project": "the last seven days",
      "usage --since 2026-10 --until 2026-10": "one month",
    });
