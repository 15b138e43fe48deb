import * as vscode from "vscode";
import { asNotification } from "./escape";
import { Redraw } from "./redraw";

export interface LastingNotice {
  /** Plain text, or undefined once the notice is to go. */
  text(): string | undefined;
  onDidChange: vscode.Event<unknown>;
  /** Markdown links, shown after the text. */
  links: string[];
  button: string;
}

function messageOf(text: string, links: string[]): string {
  // A bracket that the text leaves open would become part of the first link.
  const closing = text.lastIndexOf("[") > text.lastIndexOf("]") ? "]" : "";
  return `${asNotification(text + closing)} \u2014 ${links.join(" · ")}`;
}

/**
 * Resolves to whether its button was pressed. It is a progress notification, the only kind that can be reworded and
 * taken back. Its button is the one that would cancel it, which also makes the editor show the whole text.
 */
export async function showLastingNotice({ text, onDidChange, links, button }: LastingNotice): Promise<boolean> {
  const owned: vscode.Disposable[] = [];
  // The editor takes a string as the button's label, though its stable typings allow only a boolean.
  const options = { location: vscode.ProgressLocation.Notification, cancellable: button as unknown as boolean };
  const isPressed = await vscode.window.withProgress(
    options,
    (progress, pressed) =>
      new Promise<boolean>((resolve) => {
        let shown: string | undefined;
        const redraw = new Redraw(() => {
          const current = text();
          if (current === undefined) return resolve(false);
          // A full bar stands still.
          if (current !== shown) progress.report({ message: messageOf(current, links), increment: 100 });
          shown = current;
        }, 100);
        owned.push(
          redraw,
          onDidChange(redraw.request),
          pressed.onCancellationRequested(() => resolve(true)),
        );
        redraw.request();
      }),
  );
  vscode.Disposable.from(...owned).dispose();
  return isPressed;
}
