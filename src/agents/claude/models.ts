// What Claude Code assumes about each model. When Doctor names an unknown model, add it here.

export const STANDARD = 200_000;
export const EXTENDED = 1_000_000;

export interface Model {
  /** The sizes it comes in. The first is the default; `[1m]` selects the extended one. */
  sizes: number[];
  /** The window that the agent compacts against and measures its percent by, where that is less than the size. */
  autoWindow?: number;
  /** The size at which it names a trigger like any other, but was seen to go past it without compacting. */
  compactsLateAt?: number;
}

/**
 * Versions before `absentBefore` measured against the full size. The other is the earliest that was seen to use
 * `autoWindow`.
 */
export const AUTO_WINDOW_VERSIONS = { absentBefore: "2.1.331", presentFrom: "2.1.358" };

const standardOnly: Model = { sizes: [STANDARD] };
const extendable: Model = { sizes: [STANDARD, EXTENDED] };
const extended: Model = { sizes: [EXTENDED], autoWindow: 400_000 };

const MODELS = new Map<string, Model>([
  ["claude-3-5-haiku", standardOnly],
  ["claude-3-5-sonnet", standardOnly],
  ["claude-3-7-sonnet", standardOnly],
  ["claude-haiku-4-5", { ...standardOnly, compactsLateAt: STANDARD }],
  ["claude-opus-4", standardOnly],
  ["claude-opus-4-1", standardOnly],
  ["claude-opus-4-5", standardOnly],
  ["claude-opus-4-6", extendable],
  ["claude-sonnet-4", extendable],
  ["claude-sonnet-4-5", extendable],
  ["claude-sonnet-4-6", { ...extendable, compactsLateAt: EXTENDED }],
  ["claude-fable-5", extended],
  ["claude-fable-5-1", extended],
  ["claude-fable-5-2", extended],
  ["claude-haiku-5-5", extended],
  ["claude-mythos-5", extended],
  ["claude-mythos-5-1", extended],
  ["claude-mythos-5-2", extended],
  ["claude-mythos-preview", { sizes: [EXTENDED] }],
  ["claude-opus-4-7", extended],
  ["claude-opus-4-8", extended],
  ["claude-opus-5", extended],
  ["claude-opus-5-5", extended],
  ["claude-opus-5-6", extended],
  ["claude-sonnet-5", extended],
  ["claude-sonnet-5-5", extended],
  ["claude-sonnet-5-6", extended],
]);

export const asksForExtended = (model: string): boolean => /\[1m\]\s*$/i.test(model);

/** A model id without `[1m]`, a date, or a cloud provider's prefix and version. */
export function baseName(model: string): string {
  if (MODELS.has(model)) return model;
  return model
    .trim()
    .toLowerCase()
    .replace(/\[1m\]$/, "")
    .replace(/^.*[./](?=claude-)/, "")
    .replace(/([-@]\d{8})?(-v\d+(:\d+)?)?$/, "");
}

export const knownModel = (model: string): Model | undefined => MODELS.get(baseName(model));

export const isSameModel = (a: string, b: string): boolean =>
  baseName(a) === baseName(b) && asksForExtended(a) === asksForExtended(b);
