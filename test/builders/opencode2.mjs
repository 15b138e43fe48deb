// The tables of OpenCode 2, in a database of their own or beside those of version 1.
import { literal, newId, OpenCodeDatabase } from "./opencode.mjs";

const SCHEMA = `
CREATE TABLE session_v2 (id text PRIMARY KEY, parent_id text, directory text NOT NULL, title text, version text NOT NULL,
  cost real DEFAULT 0 NOT NULL, revert text, time_created integer NOT NULL, time_updated integer NOT NULL,
  time_idle integer, time_suspended integer);
CREATE INDEX session_v2_parent_idx ON session_v2 (parent_id);
CREATE TABLE session_message (id text PRIMARY KEY, session_id text NOT NULL, type text NOT NULL, seq integer NOT NULL,
  time_created integer NOT NULL, time_updated integer NOT NULL, data text NOT NULL);
CREATE UNIQUE INDEX session_message_session_seq_idx ON session_message (session_id, seq);
CREATE TABLE session_part (message_id text, ordinal integer, type text, call_id text, data text);
CREATE TABLE session_inbox (id text PRIMARY KEY, session_id text NOT NULL);
CREATE TABLE kv (key text PRIMARY KEY, value text NOT NULL, time_created integer NOT NULL, time_updated integer NOT NULL);`;

export function freshDatabase(dir) {
  const database = new OpenCodeDatabase(dir);
  database.run(`DROP TABLE session; DROP TABLE message; DROP TABLE part; ${SCHEMA}`);
  return database;
}

const store = (database, key, value, at = Date.now()) =>
  database.run(`INSERT OR REPLACE INTO kv VALUES (${[key, value, at, at].map(literal)});`);

/** `suffix` stands for the hash of another `OPENCODE_MODELS_URL`. */
export function storeCatalogue(database, providers, suffix = "") {
  const meta = { updatedAt: Date.now(), digest: newId("digest") };
  store(database, `models-dev:v2:catalog${suffix}`, { ...meta, body: JSON.stringify(providers) });
  store(database, `models-dev:v2:catalog${suffix}:meta`, meta);
}

/** What the first start of version 2 does with these sessions of version 1. Returns their copies. */
export function upgrade(database, sessions, at = Date.now()) {
  return database.together(() => {
    database.run(`${SCHEMA} DELETE FROM event_sequence;`);
    store(database, "migration.v1-v2", { phase: "completed" }, at);
    return sessions.map(({ id, cwd, messages }) => {
      const copy = new OpenCode2Session(database, { id, cwd, version: "1.19.5", clock: messages[0].createdAt });
      for (const { id, createdAt, data, parts } of messages) {
        const texts = parts.flatMap((part) =>
          part.data.type === "text" ? { type: "text", text: part.data.text } : [],
        );
        const { role, modelID, providerID, cost, finish, tokens, time } = data;
        const fields = { model: { id: modelID, providerID }, content: texts, cost, finish, tokens };
        if (role === "user") copy.message(role, texts[0], { id, createdAt });
        else
          copy.message(
            role,
            { ...fields, time: { created: createdAt, completed: time.completed + 2 } },
            { id, createdAt },
          );
      }
      return copy.at(undefined);
    });
  });
}

/** Rows are stamped with `clock`, which then moves on a millisecond, or with the present if it is not set. */
export class OpenCode2Session {
  messages = [];
  #lastAt = 0;
  #seq = 0;

  constructor(database, { id = newId("ses"), cwd = "/work/app", parent, clock, version = "2.2.5", ...model } = {}) {
    Object.assign(this, { database, id, cwd, clock, version, model: "large", provider: "acme", ...model });
    const at = this.#now();
    this.#run(`INSERT INTO session_v2 (id, parent_id, directory, version, time_created, time_updated)
      VALUES (${[id, parent?.id, cwd, version, at, at].map(literal)});`);
  }

  get unit() {
    return `${this.database.file}/${this.id}~2`;
  }

  at(clock) {
    this.clock = clock;
    return this;
  }

  #now() {
    this.#lastAt = Math.max(this.#lastAt + 1, this.clock ?? Date.now());
    return this.#lastAt;
  }

  #run(sql) {
    this.#seq++;
    this.database.run(
      `${sql} INSERT INTO event_sequence VALUES (${literal(this.id)}, 0) ON CONFLICT DO UPDATE SET seq = seq + 1;`,
    );
    return this;
  }

  #together(build) {
    this.database.together(build);
    return this;
  }

  #save({ id, type, seq, createdAt, data }) {
    return this.#run(`INSERT INTO session_message VALUES (${[id, this.id, type, seq, createdAt, this.#now(), data].map(literal)})
      ON CONFLICT DO UPDATE SET data = excluded.data, time_updated = excluded.time_updated;`);
  }

  set(columns) {
    const list = Object.entries({ time_updated: this.#now(), ...columns }).map(
      ([name, value]) => `${name} = ${literal(value)}`,
    );
    return this.#run(`UPDATE session_v2 SET ${list} WHERE id = ${literal(this.id)};`);
  }

  /** Adds a message of any type. */
  message(type, data, { id = newId("msg"), createdAt = this.#now() } = {}) {
    this.messages.push({ id, type, seq: this.#seq, createdAt, data: { time: { created: createdAt }, ...data } });
    return this.#save(this.messages.at(-1));
  }

  /** Changes the newest message of a type. `complete` gives it an end. */
  update(type, fields, { complete = false } = {}) {
    const message = this.messages.findLast((message) => message.type === type);
    Object.assign(message.data, fields);
    if (complete) message.data.time.completed = this.#now();
    return this.#save(message);
  }

  get #reply() {
    return this.messages.findLast(({ type }) => type === "assistant").data;
  }

  prompt(text = "Hello") {
    return this.#together(() => this.set({ time_suspended: this.#now() }).message("user", { text, files: [] }));
  }

  begin() {
    return this.message("assistant", { model: { id: this.model, providerID: this.provider }, content: [] });
  }

  #add(item) {
    return this.update("assistant", { content: [...this.#reply.content, item] });
  }

  say(text) {
    return this.#add({ type: "text", text });
  }

  call(name, input) {
    const time = { created: this.#now() };
    return this.#add({ type: "tool", id: newId("call"), name, state: { status: "running", input }, time });
  }

  /** Ends the first call that is running, with a `text` or an `error`. */
  result({ text = "Done", error, metadata } = {}) {
    const call = this.#reply.content.find(({ state }) => state?.status === "running");
    const outcome = error ? { status: "error", error } : { status: "completed", content: [{ type: "text", text }] };
    Object.assign(call.state, outcome, { metadata });
    call.time.completed = this.#now();
    return this.update("assistant", {});
  }

  /** Completes a reply so that OpenCode would show `total`. With no total it has no usage. */
  finish(total, fields = {}) {
    this.#reply.time.streamed = this.#reply.time.created + 1;
    const usage = total && { tokens: tokensOf(total), cost: 0.25 };
    return this.#together(() => {
      this.update("assistant", { finish: "stop", ...usage, ...fields }, { complete: true });
      this.#run(`UPDATE session_v2 SET cost = cost + ${this.#reply.cost ?? 0} WHERE id = ${literal(this.id)};`);
    });
  }

  idle(outcome = "succeeded", error = undefined) {
    return this.#together(() =>
      this.message("idle", { outcome, error }).set({ time_suspended: null, time_idle: this.#now() + 1 }),
    );
  }

  turn(total, text, fields) {
    return this.#together(() => this.prompt(text).begin().say("Here you are.").finish(total, fields).idle());
  }

  /** The user declines the running call. The turn is over, and stays marked as open. */
  refuse(total) {
    const error = { type: "aborted", message: "The user declined this tool call" };
    return this.result({ error }).finish(total, { finish: "error", error: { ...error, message: "Step interrupted" } });
  }

  compact(total) {
    const fields = { status: "completed", summary: "So far…", model: { id: this.model }, tokens: tokensOf(total) };
    return this.#together(() => this.message("compaction", { status: "running" }).update("compaction", fields));
  }

  /** Takes back the message at this line, and all after it. With no line, it is `/redo`. */
  undo(line) {
    return this.set({ revert: line && { messageID: this.messages[line - 1].id } });
  }

  /** What the next prompt does to the messages that were taken back. */
  deleteFrom(line) {
    const ids = this.messages.splice(line - 1).map(({ id }) => literal(id));
    return this.#together(() => this.#run(`DELETE FROM session_message WHERE id IN (${ids});`).undo());
  }

  fork() {
    return this.database.together(() => {
      const fork = new OpenCode2Session(this.database, { version: this.version, clock: this.#now() + 1 }).at(
        this.clock,
      );
      for (const { type, data, createdAt } of structuredClone(this.messages)) fork.message(type, data, { createdAt });
      return fork;
    });
  }

  delete() {
    const id = literal(this.id);
    this.database.run(`DELETE FROM session_message WHERE session_id = ${id}; DELETE FROM session_v2 WHERE id = ${id};`);
  }
}

const tokensOf = (total) => ({ input: total - 1100, output: 70, reasoning: 30, cache: { read: 1000, write: 0 } });
