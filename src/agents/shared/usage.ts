import type { TokenTotals } from "../../model/session";

export const totalOf = ({ input, cacheRead, cacheWrite, output }: TokenTotals): number =>
  input + cacheRead + cacheWrite + output;

/** For a provider whose input count includes what was read from and written to the cache. */
export function withCacheApart({ input, cacheRead, cacheWrite, output }: TokenTotals): TokenTotals {
  return { input: Math.max(0, input - cacheRead - cacheWrite), cacheRead, cacheWrite, output };
}
