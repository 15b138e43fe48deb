// Each surface of the editor gives some characters a meaning. Outside text passes through here to lose it.
import { oneLine } from "../model/text";

/** For a Markdown string without theme icons. Escaping every mark also stops bare addresses from becoming links. */
export const asMarkdown = (text: string): string => oneLine(text).replace(/[!-/:-@[-`{-~]/g, "\\$&");

/** For quick picks, where `$(name)` is an icon. */
export const asIconText = (text: string): string => oneLine(text).replace(/\$\((?=[\w~-]+\))/g, "\\$&");

/** Notifications turn `[text](target)` into a link and have no escape, so a zero-width space breaks it up. */
export const asNotification = (text: string): string => oneLine(text).replaceAll("](", "]\u200b(");

/** A Markdown link that runs one of our commands. An apostrophe or bracket in an argument would end it. */
export function commandLink(text: string, name: string, ...args: unknown[]): string {
  const query = encodeURIComponent(JSON.stringify(args)).replace(
    /[()']/g,
    (mark) => `%${mark.charCodeAt(0).toString(16)}`,
  );
  return `[${text}](command:contextRing.${name}${args.length > 0 ? `?${query}` : ""})`;
}
