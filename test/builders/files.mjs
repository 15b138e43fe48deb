import fs from "node:fs";
import path from "node:path";

export const iso = (at) => new Date(at).toISOString();
export const jsonLines = (records) => records.map((record) => `${JSON.stringify(record)}\n`).join("");

export function write(file, content) {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, typeof content === "string" || Buffer.isBuffer(content) ? content : JSON.stringify(content));
  return file;
}

/** A transcript under construction. Records are stamped with `clock`, or with the present if it is not set. */
export class Log {
  clock;

  constructor(file, clock) {
    this.file = file;
    this.clock = clock;
  }

  at(clock) {
    this.clock = clock;
    return this;
  }

  stamp() {
    return iso(this.clock ?? Date.now());
  }

  raw(text) {
    fs.mkdirSync(path.dirname(this.file), { recursive: true });
    fs.appendFileSync(this.file, text);
    return this;
  }

  append(...records) {
    return this.raw(jsonLines(records));
  }
}
