import { figure } from "../../../model/words";
import { type Heading, VIEWS, type View } from "../types";
import { editor } from "./editor";

const NAMES: Record<View, string> = {
  window: "Window",
  conversation: "Conversation",
  files: "Files",
  timeline: "Timeline",
};

function Ring({ context, pressure }: Pick<Heading, "context" | "pressure">) {
  const text = figure(context);
  if (text === null) return null;
  return (
    <svg
      class="ring"
      data-pressure={pressure}
      viewBox="0 0 48 48"
      role="img"
      aria-label={`Context ${text.replace("~", "about ")}`}
    >
      <circle cx="24" cy="24" r="21.5" stroke-dasharray={context.percent === null ? "3 3.75" : "none"} />
      <circle cx="24" cy="24" r="21.5" pathLength="100" stroke-dasharray={`${context.percent ?? 0} 100`} />
      <text x="24" y="24">
        {text.replace(" tokens", "")}
      </text>
    </svg>
  );
}

export function Header({ heading, view, onChoose }: { heading: Heading; view: View; onChoose(view: View): void }) {
  const { title, facts, context, pressure, parent, isEarlier } = heading;
  const views = VIEWS.filter((name) => name !== "window" || !isEarlier);

  function onKey(event: KeyboardEvent) {
    const index = views.indexOf(view);
    const next = { ArrowLeft: index - 1, ArrowRight: (index + 1) % views.length, Home: 0, End: -1 }[event.key];
    const chosen = next === undefined || event.altKey ? undefined : views.at(next);
    if (!chosen) return;
    event.preventDefault();
    onChoose(chosen);
    document.getElementById(`tab-${chosen}`)?.focus();
  }

  return (
    <header>
      <div class="column identity">
        {!isEarlier && <Ring context={context} pressure={pressure} />}
        <div>
          <h1 id="title" title={title}>
            {title}
          </h1>
          <p id="summary" class="cut">
            {parent && (
              <>
                <button
                  type="button"
                  class="link"
                  data-focus="parent"
                  title={parent.title}
                  onClick={() => editor.openSession(parent.key)}
                >
                  Parent session
                </button>
                {" · "}
              </>
            )}
            {isEarlier ? (
              <>
                An earlier transcript of this session.{" "}
                <button type="button" class="link" data-focus="current" onClick={() => editor.openSession(heading.key)}>
                  Show the current one
                </button>
              </>
            ) : (
              <span title={facts.join("\n")}>{facts.join(" · ")}</span>
            )}
          </p>
        </div>
      </div>
      <div class="column toolbar">
        <div role="tablist" aria-label="Views of the session" onKeyDown={onKey}>
          {views.map((name) => (
            <button
              key={name}
              type="button"
              role="tab"
              id={`tab-${name}`}
              data-focus={`tab-${name}`}
              aria-controls="view"
              aria-selected={name === view}
              tabIndex={name === view ? 0 : -1}
              onClick={() => onChoose(name)}
            >
              {NAMES[name]}
            </button>
          ))}
        </div>
        <button
          type="button"
          class="link"
          data-focus="export"
          aria-label="Export as Markdown"
          onClick={() => editor.exportMarkdown()}
        >
          Export<span class="if-wide"> as Markdown</span>
        </button>
      </div>
    </header>
  );
}
