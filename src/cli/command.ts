import { Command, Help } from "commander";

const NAME = "context-ring";
const COMMON_OPTIONS = `Also --json, --hosts, --set, --no-config, --state-dir, and an agent's folder such as --claude-dir: see ${NAME} --help.`;

/** Each is a command line, without the program's name, and what it is for. */
type Examples = Record<string, string>;

class HelpWithExamples extends Help {
  override minWidthToWrap = 20;

  override subcommandTerm(command: Command): string {
    const terms = command.registeredArguments.map((argument) => {
      const term = argument.name().toUpperCase() + (argument.variadic ? "…" : "");
      return argument.required ? term : `[${term}]`;
    });
    return [command.name(), ...terms].join(" ");
  }

  override formatHelp(command: CliCommand, help: Help): string {
    const width = help.helpWidth ?? 80;
    const examples = Object.entries(command.ownExamples).map(([line, purpose]) => [
      `  ${NAME} ${line}`,
      `# ${purpose}`,
    ]);
    const longest = (side: number) => Math.max(...examples.map((example) => example[side]?.length ?? 0));
    const lines = examples.map(([line = "", purpose]) =>
      longest(0) + 2 + longest(1) <= width ? `${line.padEnd(longest(0))}  ${purpose}` : `  ${purpose}\n${line}`,
    );
    return [
      ...(lines.length > 0 ? [`Examples:\n${lines.join("\n")}\n`] : []),
      super.formatHelp(command, help),
      ...(command.parent ? [`${help.boxWrap(COMMON_OPTIONS, width)}\n`] : []),
    ].join("\n");
  }
}

/** A command whose help leads with examples. */
export class CliCommand extends Command {
  ownExamples: Examples = {};

  examples(examples: Examples): this {
    this.ownExamples = examples;
    return this;
  }

  override createCommand(name?: string): CliCommand {
    return new CliCommand(name);
  }

  override createHelp(): Help {
    return new HelpWithExamples();
  }
}
