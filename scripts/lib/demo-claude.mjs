// A made-up Claude Code session whose text accounts for its tokens, as a real one's does.
import fs from "node:fs";
import path from "node:path";
import { ClaudeSession } from "../../test/builders/claude.mjs";
import { write } from "../../test/builders/files.mjs";

/** A tool call, and the tokens that its result adds. */
const STEPS = [
  [["Read", { file_path: "src/middleware/limiter.ts" }], 2100],
  [["Grep", { pattern: "X-RateLimit" }], 900],
  [["Edit", { file_path: "routes.ts" }], 1300],
  [["Bash", { command: "npm test -- limiter" }], 3400],
  [["Read", { file_path: "docs/quotas.md" }], 1700],
  [["Edit", { file_path: "handler.ts" }], 800],
  [["Bash", { command: "git diff --stat" }], 600],
];
const LARGE_STEPS = new Map([
  [9, [["Read", { file_path: "package-lock.json" }], 31_000]],
  [22, [["Bash", { command: "npm run test:integration -- --verbose" }], 24_500]],
  [41, [["WebFetch", { url: "https://example.com/rfc/ratelimit-headers" }], 14_200]],
  [58, [["Read", { file_path: "openapi/orders.yaml" }], 18_800]],
]);

const OUTPUT_TOKENS = 100;
const LINE = "export const limit = (key) => bucket(key).take(1);\n";
const textOf = (tokens) => LINE.repeat(Math.ceil(tokens / 15));

/** Adds a line to a file, below its first. Gives the input of the edit that does so. */
export function addLine(cwd, file_path, line, first = "// Limits") {
  const file = path.join(cwd, file_path);
  const edit = { file_path, old_string: `${first}\n`, new_string: `${first}\n${line}\n` };
  const text = fs.existsSync(file) ? fs.readFileSync(file, "utf8") : edit.old_string;
  write(file, text.replace(edit.old_string, edit.new_string));
  return edit;
}

export class DemoSession extends ClaudeSession {
  tokens = 19_000;
  #steps = 0;
  /** Each session edits files of its own, so that only the overlaps that are meant show. */
  #folder;
  #startedAt = this.clock;

  begin(title) {
    const attach = (attachment) => this.append(this.row({ attachment, type: "attachment" }));
    const tool = (name, tokens) => ({ name, schema: { description: textOf(tokens) } });
    const tools = [tool("Bash", 7000), tool("mcp__tracker__search", 3400), tool("mcp__postgres__query", 1900)];
    this.#folder = path.join(
      "src",
      title
        .split(" ")
        .reduce((longest, word) => (word.length > longest.length ? word : longest))
        .toLowerCase(),
    );
    this.prompt(title).title(title);
    attach({ type: "instructions", files: [{ path: `${this.cwd}/CLAUDE.md`, content: textOf(2300) }] });
    attach({ type: "skill_listing", content: textOf(1100) });
    return attach({ type: "prompt_snapshot", systemPrompt: [textOf(3200)], tools });
  }

  /** Makes calls and gets their results, compacting as the agent would. */
  work(steps = 1) {
    for (let count = 0; count < steps; count++) {
      if (this.tokens > 167_000) this.compact().tokens = 23_000;
      const [tool, growth] = LARGE_STEPS.get(this.#steps) ?? STEPS[this.#steps % STEPS.length];
      const [name, input] = tool;
      this.call(name, name === "Edit" ? this.#edit(path.join(this.#folder, input.file_path)) : input).toolResult(
        textOf(growth),
      );
      this.tokens += growth + OUTPUT_TOKENS;
      this.#steps++;
    }
    return this;
  }

  #edit(file_path) {
    return addLine(this.cwd, file_path, `export const limit${this.#steps} = bucket("route-${this.#steps}");`);
  }

  call(...tool) {
    return this.reply(this.tokens, { tool });
  }

  say(text = "Done.") {
    return this.reply(this.tokens, { text });
  }

  /** A call from before its process began would be taken for an abandoned one. */
  run(fields) {
    return super.run({ startedAt: this.#startedAt, ...fields });
  }
}
