// Small pieces that several cards use.

import type { Span } from "../../../model/periods";
import type { Dimension, Grouping } from "../types";
import type { UsageChoice } from "../view-types";
import { editor, type Page } from "./editor";

export const TITLES: Record<Dimension, string> = {
  project: "Project",
  model: "Model",
  agent: "Agent",
  host: "Host",
  session: "Session",
};

/** They differ in lightness as well as hue, and show on both dark and light themes. */
const COLOURS = "#4c8dea #ee8a2f #2fae78 #c95fb8 #d9bd2e #df5452 #4cc6dc #7a5ad6 #99693a #a3d063 #f2a3c0 #1f7d86".split(
  " ",
);

/** Past the list, hues are spread by the golden angle, so that any few of them differ. */
export const colourOf = (place: number | null): string =>
  place === null ? "#8b8f98" : (COLOURS[place] ?? `oklch(${place % 2 ? 0.54 : 0.8} 0.1 ${(place * 137.5) % 360})`);

const FORMATS = [{}, { year: "numeric" } as const].map(
  (year) => new Intl.DateTimeFormat("en-US", { timeZone: "UTC", month: "short", day: "numeric", ...year }),
);

/** With the year, unless that is today's. */
export const spanText = ({ since, until }: Span, today: string): string =>
  FORMATS[Number(since.slice(0, 4) !== today.slice(0, 4))]?.formatRange(new Date(since), new Date(until)) ?? "";

export function toggleFilter({ choice, choose }: Page, by: Dimension, key: string): void {
  const { [by]: chosen, ...others } = choice.only;
  choose({ only: chosen === key ? others : { ...others, [by]: key } });
}

interface OptionsProps<Value> {
  label: string;
  names: Partial<Record<Value & string, string>>;
  chosen: Value;
  onChoose(value: Value): void;
}

/** Buttons of which one is pressed. */
export function Options<Value extends string>({ label, names, chosen, onChoose }: OptionsProps<Value>) {
  return (
    <fieldset class="options" aria-label={label}>
      {(Object.keys(names) as Value[]).map((value) => (
        <button type="button" aria-pressed={value === chosen} onClick={() => onChoose(value)}>
          {names[value]}
        </button>
      ))}
    </fieldset>
  );
}

export const ExportLink = ({ choice, by }: { choice: UsageChoice; by: Grouping }) => (
  <button type="button" class="link" aria-label={`Export CSV by ${by}`} onClick={() => editor.exportCsv(choice, by)}>
    CSV
  </button>
);
