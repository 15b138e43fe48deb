// The timeline page. It runs in the webview, and sets outside text only through `textContent`.
import "uplot/dist/uPlot.min.css";
import "./style.css";
import type { Cause, Jump, TimelineMessage, TimelineRequest } from "../../../model/timeline";
import { fullCount } from "../../../model/words";
import { Chart } from "./chart";

declare function acquireVsCodeApi(): { postMessage(request: TimelineRequest): void };
const editor = acquireVsCodeApi();

function byId(id: string): HTMLElement {
  const found = document.getElementById(id);
  if (!found) throw new Error(`The page has no #${id}.`);
  return found;
}

function element(tag: string, ...children: (Node | string)[]): HTMLElement {
  const created = document.createElement(tag);
  created.append(...children);
  return created;
}

function link(line: number, ...children: (Node | string)[]): HTMLElement {
  const button = element("button", ...children);
  button.title = `Open the transcript at line ${line}`;
  button.dataset["line"] = String(line);
  button.addEventListener("click", () => editor.postMessage({ type: "open", line }));
  return button;
}

const causeLink = ({ name, target, line }: Cause) => link(line, element("b", name), target ? ` ${target}` : "");

function jumpRow({ turn, growth, line, causes }: Jump, largest: number): HTMLElement {
  const size = element("td", `+${fullCount(growth)}`);
  size.style.setProperty("--share", `${(100 * growth) / largest}%`);
  const opening = turn === 1 ? [element("span", "The agent's own prompt and tools")] : [];
  const sources = [...opening, ...causes.map(causeLink)];
  return element(
    "tr",
    element("td", link(line, String(turn))),
    size,
    element("td", ...(sources.length > 0 ? sources : ["The previous reply"])),
  );
}

let shownJumps = "";

/** Rebuilding the table would drop the keyboard focus, so that is done only on a change, and the focus is put back. */
function showJumps(jumps: Jump[]): void {
  if (JSON.stringify(jumps) === shownJumps) return;
  shownJumps = JSON.stringify(jumps);
  const focusedLine = document.activeElement?.getAttribute("data-line");
  byId("jumps").replaceChildren(...jumps.map((jump) => jumpRow(jump, jumps[0]?.growth ?? 1)));
  if (focusedLine) document.querySelector<HTMLElement>(`[data-line="${focusedLine}"]`)?.focus();
}

const chart = new Chart(byId("chart"), byId("readout"));

addEventListener("message", ({ data }: MessageEvent<TimelineMessage>) => {
  byId("summary").textContent = "failure" in data ? data.failure : data.summary;
  if ("failure" in data) return;
  byId("title").textContent = data.title;
  chart.show(data);
  showJumps(data.jumps);
});
editor.postMessage({ type: "ready" });
