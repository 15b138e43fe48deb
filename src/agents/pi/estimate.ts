// Pi adds its own estimate of the newer messages to the last reply's usage. This is that estimate.
import { asFields, asList, asText, type Fields } from "../shared/fields";

const CHARACTERS_PER_TOKEN = 4;
const IMAGE_CHARACTERS = 4800;

const lengthOf = (value: unknown): number => asText(value)?.length ?? 0;
const jsonLengthOf = (value: unknown): number => lengthOf(JSON.stringify(value));
const sum = (numbers: number[]): number => numbers.reduce((total, number) => total + number, 0);

function blockLength(block: Fields): number {
  if (block["type"] === "image") return IMAGE_CHARACTERS;
  if (block["type"] === "toolCall") return lengthOf(block["name"]) + jsonLengthOf(block["arguments"]);
  return lengthOf(block["text"] ?? block["thinking"]);
}

/** For a message of any role, or an entry that stands for one. Each has only some of these fields. */
export function estimatedTokens(message: Fields): number {
  if (message["excludeFromContext"] === true) return 0;
  const { content, command, output, summary, sections, toolsAdded } = message;
  const texts = [content, command, output, summary, ...Object.values(asFields(sections) ?? {})];
  const characters = sum(texts.map(lengthOf)) + sum(asList(content).map(blockLength)) + jsonLengthOf(toolsAdded);
  return Math.ceil(characters / CHARACTERS_PER_TOKEN);
}
