// What the user typed, and why a turn failed, as Codex's records give them.
import type { ConversationEvent } from "../../model/conversation";
import type { SessionEvent } from "../../model/events";
import { asList, asText, type Fields, textIn } from "../shared/fields";
import { tagIn } from "../shared/injected";

/** Editor front ends put the open files before what the user typed, and end that with a heading. */
export const REQUEST_HEADING = /^## My request\b.*$/m;

/** From a `user_message` event or a `UserMessage` item. A prompt with no words is a turn too, but no title. */
export function promptIn(message: Fields, at: number | null): SessionEvent | undefined {
  const { content, images, local_images: localImages } = message;
  const text = (asText(message["message"]) ?? textIn(content)).split(REQUEST_HEADING).at(-1)?.trim();
  if (text) return { type: "prompt", at, text };
  const kinds = asList(content).map(({ type }) => String(type));
  const hasImage = [images, localImages].flat().some(Boolean) || kinds.some((kind) => kind.endsWith("image"));
  const attachment = hasImage ? "[Image]" : kinds.some((kind) => kind.endsWith("audio")) && "[Audio]";
  return attachment ? { type: "prompt", at, text: attachment, title: "" } : undefined;
}

/** A command that the user ran with `!` has no event, only the message that tells the model of it. */
export function shellPromptIn({ role, content }: Fields, at: number | null): SessionEvent | undefined {
  const text = role === "user" ? textIn(content) : "";
  const command = text.startsWith("<user_shell_command>") && tagIn(text, "command");
  return command ? { type: "prompt", at, text: `!${command}`, title: "" } : undefined;
}

export function failureIn(error: Fields, at: number | null): ConversationEvent {
  const limit = error["codex_error_info"] === "usage_limit_exceeded" ? { resetsAt: null } : undefined;
  return { type: "failure", at, text: asText(error["message"]) ?? null, limit };
}
