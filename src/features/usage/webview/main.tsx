// The usage page. It runs in the webview, and sets outside text only as text.
import "../../../ui/webview/base.css";
import "./usage.css";
import { useLayoutEffect, useState } from "preact/hooks";
import { errorMessage } from "../../../model/problem";
import { showPage } from "../../../ui/webview/connect";
import type { UsageChoice } from "../view-types";
import { ChartCard } from "./chart";
import { editor, listeners, type Page, save, saved } from "./editor";
import { Header } from "./header";
import { Unpriced } from "./prices";
import { CacheCard, Headlines, Limits } from "./summary";
import { TableCard } from "./tables";

const FIRST_CHOICE: UsageChoice = {
  days: 30,
  period: null,
  only: {},
  barsBy: null,
  unit: null,
  stackBy: "model",
  sorts: {},
};

const Content = (page: Page) => (
  <main class="column">
    {page.view.caveats.map((caveat) => (
      <p class="note">{caveat}</p>
    ))}
    <Headlines {...page} />
    <ChartCard {...page} />
    <Unpriced {...page} />
    <Limits {...page} />
    {page.view.tables.agent.count > 0 && (
      <div class="tables">
        <TableCard by="project" {...page} />
        <TableCard by="model" {...page} />
        <TableCard by="agent" {...page} />
        {page.view.hasHosts && <TableCard by="host" {...page} />}
        <CacheCard {...page} />
        <TableCard by="session" {...page} />
      </div>
    )}
    <p class="quiet">
      Costs are what these tokens would cost through the API, not what a plan charges. They can be low: agents do not
      log every call.
    </p>
  </main>
);

function App() {
  const [choice, setChoice] = useState({ ...FIRST_CHOICE, ...saved });
  const [shown, setShown] = useState<Omit<Page, "choose">>();
  const [failure, setFailure] = useState<string>();

  useLayoutEffect(() => void editor.ready(), []);
  useLayoutEffect(() => {
    save(choice);
    let isCurrent = true;
    listeners.onChange = async () => {
      try {
        const view = await editor.readUsage(choice);
        if (isCurrent) setShown({ view, choice });
        setFailure(undefined);
      } catch (error) {
        void editor.logError(errorMessage(error));
        setFailure(`This page is not current: ${errorMessage(error)}`);
      }
    };
    listeners.onChange();
    return () => {
      isCurrent = false;
    };
  }, [choice]);

  const choose: Page["choose"] = (change) => setChoice((last) => ({ ...last, ...change }));
  return (
    <>
      {shown && <Header {...shown} choice={choice} choose={choose} />}
      <p id="notice" role="status">
        {failure ?? (!shown && "Adding up…")}
      </p>
      <div class="scroller">{shown && <Content {...shown} choose={choose} />}</div>
    </>
  );
}

showPage(<App />);
