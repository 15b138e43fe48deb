import type { FeatureCommands } from "../../cli/program";

export const pageCommands: FeatureCommands = (define) =>
  define("show", "print a session's conversation as Markdown", async (engine, options) =>
    (await import("./show")).show(engine, options),
  ).argument("<id>", "as `sessions` prints it");
