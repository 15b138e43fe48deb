// A session's page. Its tests are in `page/`, and share one start of the editor.
import { describe } from "vitest";
import { describeInEditor } from "./editor";
import { hostileTests } from "./page/hostile";
import { jumpTests } from "./page/jumps";
import { liveTests } from "./page/live";
import { markTests } from "./page/marks";
import { recordTests } from "./page/records";
import { viewTests } from "./page/views";

const settings = () => ({
  "files.autoSave": "afterDelay",
  "files.autoSaveDelay": 1,
  "files.simpleDialog.enable": true,
  // An agent that a test leaves in mid-turn would raise a notice over the page.
  "contextRing.notify.failed": false,
});

describeInEditor("A session's page", { settings }, (editor) => {
  describe("its views", () => viewTests(editor));
  describe("its jumps", () => jumpTests(editor));
  describe("a search's match", () => markTests(editor));
  describe("hostile text", () => hostileTests(editor));
  describe("raw records", () => recordTests(editor));
  describe("a long live session", () => liveTests(editor));
});
