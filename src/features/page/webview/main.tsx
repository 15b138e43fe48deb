// A session's page. It runs in the webview. Outside text is set as text everywhere but in markdown.tsx.
import "uplot/dist/uPlot.min.css";
import "./styles/page.css";
import "./styles/tables.css";
import "./styles/window.css";
import "./styles/conversation.css";
import "./styles/folds.css";
import "./styles/markdown.css";
import "./styles/timeline.css";
import "./styles/narrow.css";
import { render } from "preact";
import { errorMessage } from "../../../model/problem";
import { App } from "./app";
import { editor, save } from "./editor";
import { keepFocus } from "./focus";

addEventListener("error", ({ error }) => error && editor.logError(errorMessage(error)));
addEventListener("unhandledrejection", ({ reason }) => editor.logError(errorMessage(reason)));

save({ source: JSON.parse(decodeURIComponent(document.body.dataset["source"] ?? "")) });
keepFocus();
render(<App />, document.getElementById("page") ?? document.body);
