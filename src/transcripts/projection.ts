// Text is nine tenths of a transcript, and the figures need none of it. A projection parses only the fields that a
// decoder lists, of many lines at once. assembly/project.ts finds them, and describes what it leaves in memory.
import code from "./projection-code";

export type Projected = Readonly<Record<string, unknown>>;

/**
 * Lists an object's fields, as `(field) => ({ id: field(), usage: field(usageFields) })`. `field()` keeps a value whole,
 * and `field(list)` keeps those fields of an object, or of each object in an array. A missing field is `undefined`.
 *
 * The same function builds each record, which is several times as quick as `JSON.parse` on the same fields.
 */
export type FieldList = (field: (inner?: FieldList) => unknown) => Projected;

interface Exports extends Record<"CAPACITY" | "INPUT" | "VALUES" | "PLAN" | "LINES" | "planEnd", { value: number }> {
  memory: { buffer: ArrayBuffer };
  createList(number: number): number;
  addField(list: number, keyBytes: number, inner: number): void;
  project(list: number, bytes: number): number;
}

/** As much of it as we use: Node's types leave it out. */
declare const WebAssembly: {
  CompileError: ErrorConstructor;
  Module: new (code: Buffer) => object;
  Instance: new (module: object) => { exports: Exports };
};

export class Projection {
  readonly #code = new WebAssembly.Instance(new WebAssembly.Module(Buffer.from(code, "base64"))).exports;
  readonly #memory = Buffer.from(this.#code.memory.buffer);
  readonly #plan = new Int32Array(this.#code.memory.buffer, this.#code.PLAN.value);
  readonly #lines = new Int32Array(this.#code.memory.buffer, this.#code.LINES.value);
  /** By number. The first stands for an array. */
  readonly #lists: (FieldList | undefined)[] = [undefined];
  readonly #root: number;
  #values: unknown[] = [];
  #planAt = 0;

  constructor(fields: FieldList) {
    this.#root = this.#createList(fields);
  }

  /** Takes whole lines, less the last newline, in place of those before. False if it has no room for them. */
  load(lines: Buffer): boolean {
    const { CAPACITY, INPUT, VALUES, PLAN, planEnd, project } = this.#code;
    if (lines.length > CAPACITY.value) return false;
    this.#memory.set(lines, INPUT.value);
    const valuesEnd = project(this.#root, lines.length);
    this.#values = JSON.parse(this.#memory.toString("utf8", VALUES.value, valuesEnd));
    this.#values[0] = undefined;
    this.#build((planEnd.value - PLAN.value) / Int32Array.BYTES_PER_ELEMENT);
    return true;
  }

  endOf(line: number): number {
    return this.#lines[2 * line] as number;
  }

  /** Undefined if the line is for the plain parser: damaged, for example. */
  recordOf(line: number): Projected | undefined {
    return this.#values[this.#lines[2 * line + 1] as number] as Projected | undefined;
  }

  readonly #nextMember = () => this.#values[this.#plan[this.#planAt++] as number];

  #build(planLength: number): void {
    const plan = this.#plan;
    for (let step = 0; step < planLength; step = this.#planAt) {
      this.#planAt = step + 3;
      const list = this.#lists[plan[step + 1] as number];
      this.#values[plan[step] as number] = list ? list(this.#nextMember) : this.#array(plan[step + 2] as number);
    }
  }

  #array(length: number): unknown[] {
    const members = new Array(length);
    for (let index = 0; index < length; index++) members[index] = this.#nextMember();
    return members;
  }

  #createList(fields: FieldList): number {
    const { INPUT, createList, addField } = this.#code;
    const list = createList(this.#lists.push(fields) - 1);
    for (const [key, listed] of Object.entries(fields((inner) => inner))) {
      const inner = listed ? this.#createList(listed as FieldList) : 0;
      addField(list, this.#memory.write(key, INPUT.value), inner);
    }
    return list;
  }
}

const projections = new WeakMap<FieldList, Projection | undefined>();

/**
 * One for each list, since each reserves gigabytes of address space. Undefined where `ulimit -v` forbids that, or the
 * processor lacks SIMD, as some virtual ones do. The plain parser then gives the same results, more slowly.
 */
export function projectionOf(fields: FieldList): Projection | undefined {
  if (projections.has(fields)) return projections.get(fields);
  try {
    projections.set(fields, new Projection(fields));
  } catch (error) {
    if (!(error instanceof RangeError || error instanceof WebAssembly.CompileError)) throw error;
    projections.set(fields, undefined);
  }
  return projections.get(fields);
}
