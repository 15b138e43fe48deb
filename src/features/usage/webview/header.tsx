import { useLayoutEffect, useRef } from "preact/hooks";
import { DIMENSIONS } from "../types";
import type { UsageChoice } from "../view-types";
import type { Page } from "./editor";
import { spanText, TITLES, toggleFilter } from "./parts";

const RANGES = new Map<string, UsageChoice["days"]>([
  ["Today", 1],
  ["This week", "this week"],
  ["Last week", "last week"],
  ["This month", "this month"],
  ["Last month", "last month"],
  ["Last 7 days", 7],
  ["Last 30 days", 30],
  ["Last 90 days", 90],
  ["All time", null],
]);
const CUSTOM = "Custom";
/** While a year is typed, its field passes through the years 2, 20 and 202. */
const FIRST_DAY = "2000-01-01";

function Range({ view: { range, today }, choice, choose }: Page) {
  const [since, until] = [useRef<HTMLInputElement>(null), useRef<HTMLInputElement>(null)];
  const setDays = (days: UsageChoice["days"]) => choose({ days, period: null });

  // The fields are set only when the range changes: any other redraw would wipe a date that is half typed.
  useLayoutEffect(() => {
    for (const [{ current }, day] of [
      [since, range.since],
      [until, range.until],
    ] as const) {
      if (current && current.value !== day) current.value = day;
      current?.setCustomValidity("");
    }
  }, [range.since, range.until]);

  function onDate() {
    const [first, last] = [since.current, until.current];
    if (!first || !last) return;
    last.setCustomValidity(last.value < first.value ? "The last day is before the first." : "");
    last.title = last.validationMessage;
    if (first.validity.valid && last.validity.valid) setDays({ since: first.value, until: last.value });
  }

  const field = {
    type: "date",
    required: true,
    min: FIRST_DAY,
    // The last week of a year ends in the next.
    max: `${Number(today.slice(0, 4)) + 1}-12-31`,
    onChange: onDate,
  } as const;
  return (
    <div class="range">
      <select
        aria-label="Range"
        value={[...RANGES].find(([, days]) => days === choice.days)?.[0] ?? CUSTOM}
        onChange={({ currentTarget: { value } }) => setDays(value === CUSTOM ? range : (RANGES.get(value) ?? null))}
      >
        {[...RANGES.keys(), CUSTOM].map((name) => (
          <option>{name}</option>
        ))}
      </select>
      <span>
        <input aria-label="First day" ref={since} {...field} /> <span class="quiet">to</span>{" "}
        <input aria-label="Last day" ref={until} {...field} />
      </span>
    </div>
  );
}

const Chip = ({ text, onClear }: { text: string; onClear(): void }) => (
  <button type="button" class="chip" aria-label={`Clear ${text}`} title={text} onClick={onClear}>
    <span class="cut">{text}</span>×
  </button>
);

export function Header(page: Page) {
  const { view, choice, choose } = page;
  return (
    <header>
      <div class="column top">
        <h1>Usage</h1>
        <span class="quiet">API-equivalent</span>
        {choice.period && <Chip text={spanText(choice.period, view.today)} onClear={() => choose({ period: null })} />}
        {DIMENSIONS.map((by) => {
          const [key, name] = [choice.only[by], view.chosenNames[by]];
          return key && name && <Chip text={`${TITLES[by]}: ${name}`} onClear={() => toggleFilter(page, by, key)} />;
        })}
        <Range {...page} />
      </div>
    </header>
  );
}
