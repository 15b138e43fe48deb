// What Claude Code and the user say to each other through tools: plans, questions, answers and refusals.
// It is taken out of the call or result, so that it is shown, found and weighed once.
import { asFields, asList, asText, type Fields } from "../shared/fields";

const optionLine = ({ label, description }: Fields) =>
  `- ${[...new Set([asText(label), asText(description)])].filter(Boolean).join(": ")}`;

const questionsText = (questions: unknown) =>
  asList(questions)
    .flatMap(({ question, options }) => [asText(question), asList(options).map(optionLine).join("\n")])
    .filter(Boolean)
    .join("\n\n");

/** By tool, the argument that is said to the user, and how it reads. */
const SAID_ARGUMENTS = new Map<string, [string, (value: unknown) => string | undefined]>([
  ["ExitPlanMode", ["plan", asText]],
  ["AskUserQuestion", ["questions", questionsText]],
  ["SendUserMessage", ["message", asText]],
]);

/** What a call says to the user, and the rest of its input. */
export function splitCall(tool: string, input: unknown): { said?: string; input: unknown } {
  const [name = "", textOf] = SAID_ARGUMENTS.get(tool) ?? [];
  const { [name]: value, ...rest } = asFields(input) ?? {};
  const said = textOf?.(value);
  return said ? { said, input: rest } : { input };
}

const REFUSAL =
  /^(?:The user doesn't want to proceed|Permission for this tool use was denied).{0,300}?[Tt]he user said:\s*/s;
const ANSWERS =
  /^(?:User has answered your questions|Your questions have been answered|The user (?:answered|responded))/;

function answersIn({ answers, annotations, response }: Fields): string {
  const given = Object.entries(asFields(answers) ?? {}).flatMap(([question, answer]) => [
    answer,
    asFields(asFields(annotations)?.[question])?.["notes"],
  ]);
  return [...given, response].flatMap((part) => asText(part) || []).join("\n\n");
}

/** What the user typed or chose, and the rest of the result's text. `details` is the row's `toolUseResult`. */
export function splitResult(text: string, isError: boolean, details: Fields = {}): { typed?: string; text: string } {
  const [refusal] = (isError && REFUSAL.exec(text)) || [];
  if (refusal) return { typed: text.slice(refusal.length), text: refusal };
  if (details["planWasEdited"] === true) {
    const plan = asText(details["plan"]) ?? "";
    return { typed: plan, text: text.replace(plan, "") };
  }
  // When the user is away, the dialog answers itself.
  const typed = details["questions"] && !details["afkTimeoutMs"] ? answersIn(details) : "";
  return typed ? { typed, text: ANSWERS.exec(text)?.[0] ?? text } : { text };
}
