// Which MCP servers a session has loaded, and never called.

import { splitTranscript } from "../../model/embedded";
import type { SessionEvent } from "../../model/events";
import { mcpServersIn, serverInToolsName } from "../../model/tool-names";
import { EventFollower, type Reducer } from "../../transcripts/event-follower";
import type { Transcripts } from "../../transcripts/transcripts";
import { copyOf } from "./labels";

export class McpServers implements Reducer {
  readonly #loaded = new Set<string>();
  readonly called = new Set<string>();

  get uncalled(): Set<string> {
    return new Set([...this.#loaded].filter((server) => !this.called.has(server)));
  }

  add(event: SessionEvent): void {
    if (event.type === "embedded" && event.event.type === "toolCall") this.add(event.event);
    else if (event.type === "toolCall") {
      const { name, input } = event;
      for (const server of mcpServersIn(typeof input === "string" ? `${name} ${input}` : name))
        this.called.add(copyOf(server));
    } else if (event.type === "injected" && event.kind === "tools") {
      const server = serverInToolsName(event.name ?? "");
      if (server) this.#loaded.add(server);
    }
  }
}

/** A session and its subagents share their servers, so one that any of them calls is in use. */
export class RelatedCalls {
  /** Kept so that a later question reads only what is new. */
  readonly #followers = new Map<string, EventFollower<McpServers>>();
  readonly #called = new Set<string>();
  #isClosed = false;

  constructor(private readonly transcripts: Transcripts) {}

  /** Those of the servers that no unit calls. None if a unit cannot be read, since it may call any. */
  async uncalledIn(units: string[], servers: ReadonlySet<string>): Promise<Set<string>> {
    const uncalled = () => new Set([...servers].filter((server) => !this.#called.has(server)));
    // One read of a file gives the calls of every subagent that is recorded in it.
    for (const unit of new Set(units.map((each) => splitTranscript(each).file))) {
      if (uncalled().size === 0 || this.#isClosed) return new Set();
      const follower = this.#followers.get(unit) ?? new EventFollower(this.transcripts, unit, () => new McpServers());
      this.#followers.set(unit, follower);
      const read = await follower.read().catch(() => undefined);
      if (!read) return new Set();
      for (const server of read.called) this.#called.add(server);
    }
    return uncalled();
  }

  close(): void {
    this.#isClosed = true;
    for (const follower of this.#followers.values()) follower.close();
  }
}
