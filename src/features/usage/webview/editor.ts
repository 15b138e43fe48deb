import { connect } from "../../../ui/webview/connect";
import type { EditorCalls, UsageChoice, UsageView, WebviewEvents } from "../view-types";

export const { editor, listeners, saved, save } = connect<EditorCalls, WebviewEvents, UsageChoice>();

/** What every part of the page is drawn from. `choice` is the one that `view` answers. */
export interface Page {
  view: UsageView;
  choice: UsageChoice;
  choose(change: Partial<UsageChoice>): void;
}
