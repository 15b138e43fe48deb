// A session's page. It runs in the webview. Outside text is set as text everywhere but in markdown.tsx.
import "../../../ui/webview/base.css";
import "./styles/page.css";
import "./styles/tables.css";
import "./styles/window.css";
import "./styles/conversation.css";
import "./styles/folds.css";
import "./styles/markdown.css";
import "./styles/timeline.css";
import "./styles/narrow.css";
import { showPage } from "../../../ui/webview/connect";
import { App } from "./app";
import { keepFocus } from "./focus";

keepFocus();
showPage(<App />);
