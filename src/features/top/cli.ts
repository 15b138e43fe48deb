import type { FeatureCommands } from "../../cli/program";

export const topCommands: FeatureCommands = (define) =>
  define("top", "the live list, redrawn in place; Enter goes to a session", async (engine, options) =>
    (await import("./top")).top(engine, options),
  ).examples({ top: "its last line names the keys" });
