// The few keys of Codex's `config.toml` that bear on when it compacts. Nothing else is kept.
import { parse as parseToml, TomlError } from "smol-toml";
import * as z from "zod";
import { MalformedError } from "../../system/errors";

/** The window that Codex reports is 95% of the nominal one, and it compacts at 90% of that. */
const COMPACTION_SHARE = 90 / 95;

/** Integers are parsed as bigints, since Codex refuses `50.0` where it wants one. */
const integer = z.bigint().transform(Number);

const schema = z.object({
  model_auto_compact_token_limit: integer.optional(),
  model_auto_compact_token_limit_scope: z.enum(["total", "body_after_prefix"]).optional(),
  model_post_turn_compact_threshold_percent: integer.pipe(z.number().min(0).max(100)).optional(),
});

export type CodexConfig = z.output<typeof schema>;

function parseTable(text: string): unknown {
  try {
    return parseToml(text, { integersAsBigInt: true });
  } catch (error) {
    // The parser's message would quote the file, which can hold secrets.
    throw new MalformedError(`it is not valid TOML${error instanceof TomlError ? ` (see line ${error.line})` : ""}`);
  }
}

/** Throws for a value with which Codex would not start. */
export function parseConfig(text: string): CodexConfig {
  const result = schema.safeParse(parseTable(text));
  if (result.success) return result.data;
  throw new MalformedError(`its ${result.error.issues[0]?.path.join(".")} has a value that Codex refuses`);
}

/**
 * The token count at which Codex compacts. `window` is the one that it reports, and `prefixTokens` the input of the
 * first request since the thread began, was resumed or was last compacted.
 */
export function compactsAt(config: CodexConfig, window: number, prefixTokens: number): number {
  const usual = Math.round(window * COMPACTION_SHARE);
  const limit = config.model_auto_compact_token_limit ?? usual;
  const countsGrowthOnly = config.model_auto_compact_token_limit_scope === "body_after_prefix";
  const beforeRequest = countsGrowthOnly ? prefixTokens + limit : Math.min(usual, limit);
  // Zero turns compaction at the end of a turn off.
  const afterTurn = Math.ceil((window * (config.model_post_turn_compact_threshold_percent || 100)) / 100);
  return Math.max(0, Math.min(beforeRequest, afterTurn));
}
