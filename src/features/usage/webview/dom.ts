// Outside text enters the page only as text nodes and attribute values.
import type { UsageChoice, UsageRequest } from "../types";

export type Child = Node | string | false | null | undefined;

/** What every part of the page is drawn with. */
export interface Page {
  choice: UsageChoice;
  choose(change: Partial<UsageChoice>): void;
  request(request: UsageRequest): void;
}

/** `tag` may carry classes, as in `div.card`. */
export function element(tag: string, attributes: Record<string, string>, ...children: Child[]): HTMLElement {
  const [name = "", ...classes] = tag.split(".");
  const created = document.createElement(name);
  created.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes)) created.setAttribute(key, value);
  created.append(...children.filter((child): child is Node | string => Boolean(child)));
  return created;
}

/** `id` finds it again after a redraw, so that it keeps the keyboard focus. */
export function button(
  id: string,
  attributes: Record<string, string>,
  onClick: () => void,
  ...children: Child[]
): HTMLElement {
  const created = element("button", { "data-id": id, ...attributes }, ...children);
  created.addEventListener("click", onClick);
  return created;
}

export function withShare(target: HTMLElement, share: number): HTMLElement {
  target.style.setProperty("--share", `${100 * Math.min(1, share || 0)}%`);
  return target;
}

/** Buttons of which one is pressed. */
export function options<Value>(
  label: string,
  values: [Value, string][],
  chosen: Value,
  choose: (value: Value) => void,
): HTMLElement {
  const buttons = values.map(([value, text]) =>
    button(`${label} ${text}`, { "aria-pressed": String(value === chosen) }, () => choose(value), text),
  );
  return element("div.options", { role: "group", "aria-label": label }, ...buttons);
}

/** Makes a list of buttons one stop for Tab, with the arrow keys, Home and End moving within it. */
export function moveWithArrows(items: HTMLElement[], start: number, [back, forward]: [string, string]): void {
  for (const [index, item] of items.entries()) {
    item.tabIndex = index === start ? 0 : -1;
    item.addEventListener("focus", () => {
      for (const other of items) other.tabIndex = other === item ? 0 : -1;
    });
    item.addEventListener("keydown", (event) => {
      const target = { [back]: index - 1, [forward]: index + 1, Home: 0, End: items.length - 1 }[event.key];
      if (target === undefined) return;
      event.preventDefault();
      items[target]?.focus();
    });
  }
}

export const exportButton = (page: Page, by: Extract<UsageRequest, { type: "export" }>["by"]): HTMLElement =>
  button(
    `export ${by}`,
    { class: "link", "aria-label": `Export CSV by ${by}` },
    () => page.request({ type: "export", by }),
    "CSV",
  );
