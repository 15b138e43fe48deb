// How each version of OpenCode derives its limits and its trigger.
import type { Compaction, Limit } from "./settings";
import type { Version } from "./units";

interface Rules {
  /** What a ChatGPT sign-in makes of the catalogue's limits for one of OpenAI's models. */
  underChatGpt(model: string, limit: Limit): Limit;
  trigger(limit: Limit & { context: number }, compaction: Compaction): number;
}

const CHATGPT_INPUT = 272_000;

const v1: Rules = {
  underChatGpt: (model, limit) =>
    /gpt-5\.[56]/.test(model) ? { context: 400_000, input: CHATGPT_INPUT, output: 128_000 } : limit,
  trigger({ context, input, output }, { reserved }) {
    const outputTokens = Math.min(output || 32_000, 32_000);
    if (!input) return context - outputTokens;
    return input - (typeof reserved === "number" ? reserved : Math.min(20_000, outputTokens));
  },
};

const v2: Rules = {
  underChatGpt(model, limit) {
    const [, major, minor = 0] = /^gpt-(\d+)(?:\.(\d+))?/.exec(model) ?? [];
    const isBeforeSixOne = Number(major) < 6 || (Number(major) === 6 && Number(minor) === 0);
    const input = isBeforeSixOne ? CHATGPT_INPUT : 500_000;
    const { context = 0, output = 0 } = limit;
    return (limit.input || context) <= input ? limit : { context: input + output, input, output };
  },
  trigger({ context, input }, { reserved, buffer = reserved }) {
    const room = Math.min(input || context, context);
    const stated = typeof buffer === "string" ? Math.round((room * Number.parseFloat(buffer)) / 100) : buffer;
    if (stated !== undefined && stated < room) return room - stated;
    return room - Math.max(Math.floor(0.15 * room), room >= 32_000 ? 16_000 : 0);
  },
};

export const RULES: Record<Version, Rules> = { 1: v1, 2: v2 };
