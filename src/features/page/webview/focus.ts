// Puts the focus back where it was before the webview was unloaded.
import { save, saved } from "./editor";

function restore(): void {
  // Without the first test, a page in the background would take the focus from where the user is typing.
  if (!document.hasFocus() || document.activeElement !== document.body || !saved.focus) return;
  document.querySelector<HTMLElement>(`[data-focus="${CSS.escape(saved.focus)}"]`)?.focus({ preventScroll: true });
}

export function keepFocus(): void {
  // On a new page, the keys scroll its view at once.
  save({ focus: saved.focus ?? "view" });
  addEventListener("focusin", ({ target }) => {
    const focus = target instanceof Element && target.closest("[data-focus]")?.getAttribute("data-focus");
    if (focus) save({ focus });
  });
  addEventListener("pointerdown", () => save({ focus: "" }));
  addEventListener("focus", restore);
  new MutationObserver(restore).observe(document.body, { childList: true, subtree: true });
}

/** Moves the focus to an element, as soon as that is drawn. */
export function moveFocus(focus: string): void {
  if (document.activeElement instanceof HTMLElement) document.activeElement.blur();
  save({ focus });
  restore();
}
