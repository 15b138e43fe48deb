import { setFlagsFromString } from "node:v8";

const FLAGS = [
  // Optimise only hot loops: a listing is done with most functions before their optimised code is ready.
  "--interrupt-budget=800000",
  "--no-turbo-inlining",
  // The index survives every collection while it loads, and a scan leaves no core free to share one.
  "--semi-space-growth-factor=16",
  "--no-parallel-scavenge",
];

/** V8's defaults suit a long life. Other releases of Node name these flags differently, and would print an error. */
export function tuneForShortRun(): void {
  if (process.versions.node.startsWith("20.")) setFlagsFromString(FLAGS.join(" "));
}
