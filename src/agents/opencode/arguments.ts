/** `run` as the command, before which only the global options can come. */
const RUN_COMMAND = /^(--(print-logs|pure|log-level[= ]\S+) )*run( |$)/;

/** Whether a command line is that of `opencode run`, with no terminal UI. */
export const isHeadless = ([, ...args]: string[]): boolean =>
  RUN_COMMAND.test(args.join(" ")) && !args.some((arg) => arg === "-i" || arg === "--interactive");
