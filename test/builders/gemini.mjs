import { randomUUID } from "node:crypto";
import path from "node:path";
import { Log, write } from "./files.mjs";

/** Writes a Gemini CLI chat log. */
export class GeminiChat extends Log {
  constructor(home, { id = randomUUID(), cwd = "/projects/docs", parentId, clock } = {}) {
    const project = path.join(home, "tmp", path.basename(cwd));
    const name = parentId ? path.join(parentId, `${id}.jsonl`) : `session-2026-03-04T10-00-${id.slice(0, 8)}.jsonl`;
    super(path.join(project, "chats", name), clock);
    this.id = id;
    write(path.join(project, ".project_root"), cwd);
    this.append({
      sessionId: id,
      startTime: this.stamp(),
      lastUpdated: this.stamp(),
      kind: parentId ? "subagent" : "main",
    });
  }

  message(type, content, fields = {}) {
    this.last = { id: randomUUID(), timestamp: this.stamp(), type, content, ...fields };
    return this.append(this.last, { $set: { lastUpdated: this.stamp() } });
  }

  prompt(text, fields) {
    return this.message("user", [{ text }], fields);
  }

  reply(input, fields) {
    const tokens = { input, output: 100, cached: 0, thoughts: 0, tool: 0, total: input + 100 };
    return this.message("gemini", "Done.", { tokens, model: "gemini-2.5-pro", ...fields });
  }

  turn(input, text = "Rewrite the guide") {
    return this.prompt(text).reply(input);
  }

  /** Appends the last message again, as the agent does when it changes. */
  again(fields) {
    return this.append({ ...this.last, ...fields });
  }
}
