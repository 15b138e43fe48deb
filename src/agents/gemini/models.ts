// Gemini CLI assumes one limit for every model but these.

export const DEFAULT_WINDOW = 1_048_576;

export const WINDOWS = new Map([
  ["gemma-4-31b-it", 256_000],
  ["gemma-4-26b-a4b-it", 256_000],
]);
