/** `run` as the command, before which only the global options can come. */
const RUN_COMMAND = /^(--(print-logs|pure|log-level[= ]\S+) )*run( |$)/;

/** Whether a command line is that of `opencode run`, with no terminal UI. */
export const isHeadless = ([, ...args]: string[]): boolean =>
  RUN_COMMAND.test(args.join(" ")) && !args.some((arg) => arg === "-i" || arg === "--interactive");

/**
 * Version 2 leaves the database to a server: one background `service` for all projects, or with `--standalone` a child
 * of the terminal UI. Plain `opencode serve` can be of either version.
 */
export function serverKindOf([, ...args]: string[]): "service" | "standalone" | "either" | undefined {
  if (!args.includes("serve")) return undefined;
  return args.includes("--service") ? "service" : args.includes("--stdio") ? "standalone" : "either";
}
