// Reads a model id as an agent, a cloud or a router spells it, and gives the names that its maker may list it under.

/** Models that only their maker serves, so that no one else's prefix can mean another price list or a local copy. */
const CLOSED = /^(claude-|gemini-|grok-|gpt-(?!oss)|o\d)/;
/** Their makers sell nothing under these names, so they run locally or on a host that the id does not name. */
const WEIGHTS_ONLY = /^(gpt-oss|gemma|deepseek-r1)/;
/** Hosts whose ids carry their own name, and whose own prices the table has. */
const NAMES_ITS_HOST = /^(@cf\/|accounts\/fireworks\/|cerebras[/:])/;
const LOCAL = /(^|\/)(ollama\w*|lm[-_]?studio|llama[-_.]?cpp|(hosted_)?vllm|local|hf\.co)\//;
/** As OpenRouter and Vercel write them. Hugging Face's names, such as `zai-org`, are also those of a local copy. */
const MAKER_PREFIX = /^(openrouter\/)?~?(cohere|deepseek|meta|minimax|mistral(ai)?|moonshotai|z-?ai)\/[^/]+$/;
const BEDROCK_PREFIX = /^([a-z-]+\.)?(anthropic|openai|xai)\./;

/** Each is taken off the end of an id, in this order. None changes what a token costs. */
const DECORATIONS = [
  // Claude Code's choice of window.
  /\[1m\]$/,
  // OpenRouter's choice of route. Any other tag stays, and matches nothing: Ollama's `:14b`, or `:free`.
  /(?<=\/.*):(beta|exacto|floor|nitro|thinking)$/,
  // Bedrock's and Vertex's revisions.
  /(?<=claude.*)(-v\d+(:\d+)?)?(@\w+)?$/,
  // Copilot's choice of window and effort.
  /(?<=claude.*)(-1m|-internal|-thinking|-x?high|-latest)+$/,
  // Gemini CLI's endpoint for its own tools.
  /-customtools$/,
];
const RELEASE = /-(\d{8}|\d{4}-\d\d-\d\d|\d\d-\d{4}|\d\d-\d\d|00\d)$/;

/** Ids that an agent records in place of the model that served the request. */
const ALIASES = new Map([["gpt-reserve", "gpt-5.6-luna"]]);

/** The id without what a cloud, a router or an agent adds. Undefined if no maker's price can be known to apply. */
export function listedName(id: string): string | undefined {
  const whole = DECORATIONS.reduce((rest, decoration) => rest.replace(decoration, ""), id.trim().toLowerCase());
  if (NAMES_ITS_HOST.test(whole)) return whole;
  const name = whole.slice(whole.lastIndexOf("/") + 1).replace(BEDROCK_PREFIX, "");
  if (LOCAL.test(whole) || name.includes(":") || WEIGHTS_ONLY.test(name)) return undefined;
  if (whole.includes("/") && !CLOSED.test(name) && !MAKER_PREFIX.test(whole)) return undefined;
  // Copilot and OpenRouter write `claude-opus-4.6`.
  return ALIASES.get(name) ?? (name.startsWith("claude-") ? name.replaceAll(".", "-") : name);
}

/** The name, and the same without its date and without `-preview`. */
export function releasesOf(name: string): string[] {
  const undated = name.replace(RELEASE, "");
  return [...new Set([name, undated, undated.replace(/-preview$/, "")])];
}
