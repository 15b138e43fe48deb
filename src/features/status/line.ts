// The text of `status`. tmux and prompts give many characters a meaning, so no outside text gets in as it is.
import { InvalidArgumentError } from "commander";
import { projectText } from "../../cli/text";
import { choiceAdvice } from "../../model/nearest";
import { type AccountLimit, limitLabel, RUNNING_OUT_PERCENT } from "../../model/plan-limits";
import { needsUser } from "../../model/relevance";
import type { Session } from "../../model/session";
import { truncate } from "../../model/text";
import { figure, fullness, marks, needYou, stateWord } from "../../model/words";

export interface Standings {
  /** Those that are live or need the user, the most urgent first. */
  sessions: Session[];
  /** The fullest first. */
  limits: AccountLimit[];
  /** Worked out only for a format that asks for it. */
  today: string;
}

/** After `#` or `$`, braces are tmux's or the shell's own, unless they hold one of our names. */
const PLACEHOLDER = /([#$]?)(\{\w+\})/g;

const inert = (name: string) => truncate(name.replace(/[^\p{L}\p{M}\p{N}._+@:-]/gu, "_"), 24);

const VALUES: Record<string, (standings: Standings) => string | number | null | undefined> = {
  "{percent}": ({ sessions: [first] }) => first && figure(first.context),
  "{state}": ({ sessions: [first] }) => first && [stateWord(first), ...marks(first)].join(", "),
  "{live}": ({ sessions }) => sessions.filter(({ live }) => live).length,
  "{needUser}": ({ sessions }) => sessions.filter(needsUser).length,
  "{project}": ({ sessions: [first] }) => first && inert(projectText(first)),
  "{today}": ({ today }) => today,
  "{limit}": ({ limits: [fullest] }) => fullest && limitLabel(fullest),
};

export const PLACEHOLDERS = Object.keys(VALUES);

export function parseFormat(format: string): string {
  for (const [, sign, name = ""] of format.matchAll(PLACEHOLDER))
    if (!sign && !VALUES[name])
      throw new InvalidArgumentError(`There is no ${name}. ${choiceAdvice(name, PLACEHOLDERS)}`);
  return format;
}

export const formattedLine = (format: string, standings: Standings): string =>
  format.replace(PLACEHOLDER, (whole, sign: string, name: string) => {
    const value = VALUES[name];
    return value ? `${sign}${value(standings) ?? ""}` : whole;
  });

export function usualLine({ sessions, limits: [fullest] }: Standings): string {
  const [first] = sessions;
  const count = sessions.filter(needsUser).length;
  return [
    ...(first ? [fullness(first.context), stateWord(first), ...marks(first)] : ["no live session"]),
    count > 0 && needYou(count),
    fullest && fullest.usedPercent >= RUNNING_OUT_PERCENT && limitLabel(fullest),
  ]
    .filter(Boolean)
    .join(", ");
}
