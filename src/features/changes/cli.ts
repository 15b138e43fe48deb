import type { FeatureCommands } from "../../cli/program";
import type { ChangesOptions } from "./print";

const ID = ["<id>", "as `sessions` prints it"] as const;

export const changesCommands: FeatureCommands = (define) => {
  define<ChangesOptions>("changes", "list what a session's edits changed, net", async (engine, options) =>
    (await import("./print")).changes(engine, options),
  )
    .argument(...ID)
    .option("--patch", "print a patch for `git apply`, of the changes that are exact")
    .option("--last-prompt", "only what it changed since your last prompt")
    .examples({
      "changes 3f2a": "the files, with lines added and removed",
      "changes 3f2a --patch | git apply -R": "undo its edits",
    });
  define("touched", "list the sessions that changed a file", async (engine, options) =>
    (await import("./print")).touched(engine, options),
  )
    .argument("<path>", "the file, which need no longer exist")
    .examples({ "touched src/app.ts": "who changed it, and when" });
  define("handoff", "print a brief with which another session can carry on", async (engine, options) =>
    (await import("./print")).handoff(engine, options),
  )
    .argument(...ID)
    .examples({ "handoff 3f2a > brief.md": "to give to another agent" });
};
