// OpenCode's database, written by the `sqlite3` program as OpenCode would write it.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { write } from "./files.mjs";

const schema = (isOld) => `
CREATE TABLE session (id text PRIMARY KEY, parent_id text, directory text NOT NULL, title text NOT NULL,
  version text NOT NULL, ${isOld ? "" : "cost real DEFAULT 0 NOT NULL,"} revert text,
  time_created integer NOT NULL, time_updated integer NOT NULL);
CREATE TABLE message (id text PRIMARY KEY, session_id text NOT NULL,
  time_created integer NOT NULL, time_updated integer NOT NULL, data text NOT NULL);
CREATE INDEX message_session_time_created_id_idx ON message (session_id, time_created, id);
CREATE TABLE part (id text PRIMARY KEY, message_id text NOT NULL, session_id text NOT NULL,
  time_created integer NOT NULL, time_updated integer NOT NULL, data text NOT NULL);
CREATE INDEX part_message_id_id_idx ON part (message_id, id);
CREATE TABLE credential (id text PRIMARY KEY, value text NOT NULL);
CREATE TABLE event (id text PRIMARY KEY, data text NOT NULL);
${isOld ? "" : "CREATE TABLE event_sequence (aggregate_id text PRIMARY KEY, seq integer NOT NULL);"}`;

export function literal(value) {
  if (value === null || value === undefined) return "NULL";
  if (typeof value === "number") return String(value);
  return `'${(typeof value === "string" ? value : JSON.stringify(value)).replaceAll("'", "''")}'`;
}

let lastId = 0;
export const newId = (prefix) => `${prefix}_${String(++lastId).padStart(12, "0")}`;

export class OpenCodeDatabase {
  #batch;

  /** `isOld` gives the schema of 1.2. `execute` takes the place of the `sqlite3` program. */
  constructor(dir, { name = "opencode.db", isOld = false, execute } = {}) {
    fs.mkdirSync(dir, { recursive: true });
    this.file = path.join(dir, name);
    this.isOld = isOld;
    if (execute) this.execute = execute;
    this.run(`PRAGMA journal_mode = WAL; ${schema(isOld)}`);
  }

  /** It leaves the log behind, as OpenCode does. */
  execute(sql) {
    const input = `.dbconfig no_ckpt_on_close on\nPRAGMA synchronous = OFF;\n${sql}\n`;
    execFileSync("sqlite3", ["-bail", "-init", "/dev/null", this.file], { input, stdio: "pipe" });
  }

  run(sql) {
    if (this.#batch) this.#batch.push(sql);
    else this.execute(sql);
  }

  /** Makes one transaction of all that `build` writes. */
  together(build) {
    if (this.#batch) return build();
    this.#batch = [];
    const result = build();
    const statements = this.#batch;
    this.#batch = undefined;
    this.execute(`BEGIN; ${statements.join("\n")} COMMIT;`);
    return result;
  }

  checkpoint(mode = "TRUNCATE") {
    this.run(`PRAGMA wal_checkpoint(${mode});`);
  }

  /** Starts a process that keeps the database open, as a running OpenCode does. */
  async hold(cwd) {
    const child = spawn("sqlite3", ["-init", "/dev/null", this.file], { cwd, stdio: ["pipe", "pipe", "ignore"] });
    const ended = once(child, "exit");
    const run = async (sql) => {
      child.stdin.write(`${sql}\nSELECT 'done' FROM sqlite_schema LIMIT 1;\n`);
      await once(child.stdout, "data");
    };
    await run("PRAGMA synchronous = OFF;");
    return { pid: child.pid, run, end: () => child.kill("SIGKILL") && ended };
  }

  session(options) {
    return new OpenCodeSession(this, options);
  }
}

/** Rows are stamped with `clock`, which then moves on a millisecond, or with the present if it is not set. */
export class OpenCodeSession {
  messages = [];
  #lastAt = 0;

  constructor(database, { id = newId("ses"), cwd = "/work/app", parent, title, clock, model = "large" } = {}) {
    Object.assign(this, { database, id, cwd, clock, model, provider: "acme" });
    const at = this.#now();
    const values = [id, parent?.id, cwd, title ?? `New session - ${new Date(at).toISOString()}`];
    this.#run(`INSERT INTO session (id, parent_id, directory, title, version, time_created, time_updated)
      VALUES (${[...values, database.isOld ? "1.2.27" : "1.19.5", at, at].map(literal)});`);
  }

  get unit() {
    return path.join(this.database.file, this.id);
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
    const count = `INSERT INTO event_sequence VALUES (${literal(this.id)}, 0) ON CONFLICT DO UPDATE SET seq = seq + 1;`;
    this.database.run(this.database.isOld ? sql : `${sql} ${count}`);
    return this;
  }

  #together(build) {
    this.database.together(build);
    return this;
  }

  #save(table, keys, { createdAt, data }) {
    const values = [...keys, this.id, createdAt, this.#now(), data].map(literal);
    return this.#run(`INSERT INTO ${table} VALUES (${values})
      ON CONFLICT DO UPDATE SET data = excluded.data, time_updated = excluded.time_updated;`);
  }

  set(columns) {
    const assignments = Object.entries({ ...columns, time_updated: this.#now() });
    const list = assignments.map(([column, value]) => `${column} = ${literal(value)}`);
    return this.#run(`UPDATE session SET ${list} WHERE id = ${literal(this.id)};`);
  }

  /** Adds a message with any data. */
  message(data, createdAt = this.#now()) {
    const message = { id: newId("msg"), createdAt, data, parts: [] };
    this.messages.push(message);
    return this.#save("message", [message.id], message);
  }

  /** Adds a part with any data. */
  part(data, message = this.messages.at(-1)) {
    const part = { id: newId("prt"), createdAt: this.#now(), data };
    message.parts.push(part);
    return this.#save("part", [part.id, message.id], part);
  }

  get #reply() {
    return this.messages.findLast(({ data }) => data.role === "assistant");
  }

  prompt(text = "Hello", part = { type: "text", text }) {
    return this.#together(() => this.message({ role: "user" }).part(part).set({}));
  }

  /** Opens a reply. Its usage is all zeros until it is finished. */
  begin(fields = {}) {
    const created = this.#now();
    const tokens = { input: 0, output: 0, reasoning: 0, cache: { read: 0, write: 0 } };
    const data = { role: "assistant", modelID: this.model, providerID: this.provider, cost: 0, tokens, ...fields };
    return this.#together(() => this.message({ ...data, time: { created } }, created).part({ type: "step-start" }));
  }

  say(text) {
    return this.part({ type: "text", text, time: { start: this.#now(), end: this.#now() } }, this.#reply);
  }

  call(tool, input) {
    const state = { status: "running", input, time: { start: this.#now() } };
    return this.part({ type: "tool", tool, callID: newId("call"), state }, this.#reply);
  }

  /** Ends the first call that is running, with an `output` or an `error`. */
  result(outcome = { output: "Done" }) {
    const part = this.#reply.parts.find(({ data }) => data.state?.status === "running");
    Object.assign(part.data.state, { status: outcome.error ? "error" : "completed" }, outcome);
    part.data.state.time.end = this.#now();
    return this.#save("part", [part.id, this.#reply.id], part);
  }

  update(fields, reply = this.#reply) {
    Object.assign(reply.data, fields);
    return this.#save("message", [reply.id], reply);
  }

  /** Completes a reply so that OpenCode would show `total`. With no total it has no usage. */
  finish(total, { counts, reply = this.#reply, ...fields } = {}) {
    const tokens = {
      total,
      input: total - 1100,
      output: 100,
      reasoning: 0,
      cache: { read: 1000, write: 0 },
      ...counts,
    };
    const finish = reply.parts.some(({ data }) => data.type === "tool") ? "tool-calls" : "stop";
    const time = { ...reply.data.time, completed: this.#now() };
    return this.#together(() => {
      this.update({ ...(total && { tokens, finish }), time, ...fields }, reply);
      if (fields.cost && !this.database.isOld)
        this.#run(`UPDATE session SET cost = cost + ${fields.cost} WHERE id = ${literal(this.id)};`);
    });
  }

  reply(total, { text = "Here you are.", ...fields } = {}) {
    return this.#together(() => this.begin().say(text).finish(total, fields));
  }

  /** A reply that calls one tool. */
  step(total, tool = "bash", input = { command: "npm test" }, output = "Done") {
    return this.#together(() => this.begin().call(tool, input).result({ output }).finish(total));
  }

  turn(total, text, fields) {
    return this.#together(() => this.prompt(text).reply(total, fields));
  }

  fail(message, name = "APIError") {
    return this.finish(undefined, { error: { name, data: { message } } });
  }

  /** The messages from the line `keptFrom` on stay in the context. */
  compact(total, keptFrom) {
    return this.#together(() => {
      this.prompt("", { type: "compaction", auto: false, tail_start_id: this.messages[keptFrom - 1]?.id });
      this.begin({ summary: true, parentID: this.messages.at(-1).id })
        .say("So far…")
        .finish(total);
    });
  }

  /** Takes back the message at this line, and all after it. With no line, it is `/redo`. */
  undo(line) {
    return this.set({ revert: line && { messageID: this.messages[line - 1].id, diff: "" } });
  }

  /** What the next prompt does to the messages that were taken back. */
  deleteFrom(line) {
    const ids = this.messages.splice(line - 1).map(({ id }) => literal(id));
    return this.#together(() =>
      this.#run(`DELETE FROM part WHERE message_id IN (${ids}); DELETE FROM message WHERE id IN (${ids});`).undo(),
    );
  }

  fork() {
    return this.database.together(() => {
      const fork = this.database.session({ cwd: this.cwd, title: "Fork", clock: this.#now() + 1 }).at(this.clock);
      for (const { data, createdAt, parts } of structuredClone(this.messages)) {
        fork.message(data, createdAt);
        for (const part of parts) fork.part(part.data);
      }
      return fork;
    });
  }

  delete() {
    const id = literal(this.id);
    this.database.run(`DELETE FROM message WHERE session_id = ${id}; DELETE FROM session WHERE id = ${id};`);
  }
}

/** Settings or a catalogue, as far as they give the limits of the provider `acme`'s models. */
export const providersWith = (limits, rest = {}) => ({
  acme: { ...rest, models: Object.fromEntries(Object.entries(limits).map(([model, limit]) => [model, { limit }])) },
});

export const writeCatalogue = (home, limits) =>
  write(path.join(home, ".cache", "opencode", "models.json"), providersWith(limits));

/** For where the `sqlite3` program may be missing: a database that is built in memory, and then written out whole. */
export async function writeDatabase(dir, build) {
  const { oo1, capi } = await (await import("@sqlite.org/sqlite-wasm")).default();
  const memory = new oo1.DB();
  const database = new OpenCodeDatabase(dir, { execute: (sql) => memory.exec(sql) });
  build(database);
  write(database.file, Buffer.from(capi.sqlite3_js_db_export(memory)));
  memory.close();
}
