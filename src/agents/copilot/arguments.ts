const PROMPT_OPTION = /^(-p|--prompt)(=|$)/;
const INTERACTIVE_OPTION = /^(-i|--interactive)(=|$)/;

/** Whether a command line is that of `copilot -p`. The first option decides, since macOS splits a prompt into words. */
export const isHeadless = (args: string[]): boolean =>
  PROMPT_OPTION.test(args.find((arg) => PROMPT_OPTION.test(arg) || INTERACTIVE_OPTION.test(arg)) ?? "");
