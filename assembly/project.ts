// AssemblyScript, which `npm run build` compiles to WebAssembly for src/transcripts/projection.ts.
//
// It picks the listed fields out of lines of JSON, and leaves three things in memory:
// - VALUES: one JSON array of their values. A value that comes again is seldom written again.
// - PLAN: how to put objects and arrays together from those. Each step is the index that its result takes in VALUES,
//   the number of its list (0 for an array), how many members it has, and their indexes (0 for a missing field).
// - LINES: for each line, the offset of its end and the index of its record. That is 0 if the line is damaged or in
//   any way unusual, and so is left to the plain parser.
import { byteAt, skipByte, skipLine, skipPlainText, skipSpace, skipValue } from "./skip";
import { CLOSE_ARRAY, CLOSE_OBJECT, COLON, COMMA, FAILED, NEWLINE, OPEN_ARRAY, OPEN_OBJECT, QUOTE } from "./skip";

/** Reads and copies go in blocks, which can reach this far past an end. */
const MARGIN: usize = 128;
const MAX_KEY_BYTES: usize = 32;
const RECENT_BITS = 8;
const RECENT_BYTES = offsetof<Recent>() << RECENT_BITS;
export const CAPACITY: usize = 4 << 20;

// Memory that is never written costs nothing, so each part has room for the worst input.
const LISTS: usize = MARGIN;
const RECENT: usize = LISTS + (1 << 16);
const STACK: usize = RECENT + RECENT_BYTES;
export const INPUT: usize = STACK + (1 << 12);
export const VALUES: usize = INPUT + CAPACITY + MARGIN;
export const PLAN: usize = VALUES + CAPACITY + MARGIN;
export const LINES: usize = PLAN + CAPACITY;
memory.grow(i32((LINES + 8 * CAPACITY + MARGIN) >> 16) + 1);

/** In memory, the first field for each length of key follows it. */
@unmanaged class List {
  number: u32;
  size: usize;
}

/** In memory, its key follows it. */
@unmanaged class Field {
  /** The next of its list whose key has the same length. */
  next: Field | null;
  place: usize;
  /** Null if its value is kept whole. */
  inner: List | null;
}

/** A value that is already in VALUES. */
@unmanaged class Recent {
  start: usize;
  bytes: usize;
  index: u32;
}

let listsEnd = LISTS;
let valuesEnd: usize = 0;
export let planEnd: usize = 0;
/** The index that the next value takes. */
let valueCount: u32 = 0;

function allocate(bytes: usize): usize {
  if (listsEnd + bytes > RECENT) unreachable();
  listsEnd += bytes;
  return listsEnd - bytes;
}

export function createList(number: u32): usize {
  const list = allocate(offsetof<List>() + 4 * (MAX_KEY_BYTES + 1));
  changetype<List>(list).number = number;
  return list;
}

/** The key is at INPUT. */
export function addField(list: usize, keyBytes: usize, inner: usize): void {
  if (keyBytes > MAX_KEY_BYTES) unreachable();
  const address = allocate(offsetof<Field>() + MAX_KEY_BYTES);
  const field = changetype<Field>(address);
  field.next = load<Field | null>(list + 4 * keyBytes, offsetof<List>());
  field.place = changetype<List>(list).size++;
  field.inner = changetype<List | null>(inner);
  memory.copy(address + offsetof<Field>(), INPUT, keyBytes);
  store<usize>(list + 4 * keyBytes, address, offsetof<List>());
}

@inline function areEqual(a: usize, b: usize, bytes: usize): bool {
  let done: usize = 0;
  let differences = 0;
  for (; differences === 0 && done < bytes; done += 16)
    differences = i8x16.bitmask(i8x16.ne(v128.load(a + done), v128.load(b + done)));
  return done - 16 + ctz(differences) >= bytes;
}

@inline function fieldOf(list: List, key: usize, keyBytes: usize): Field | null {
  if (keyBytes > MAX_KEY_BYTES) return null;
  let field = load<Field | null>(changetype<usize>(list) + 4 * keyBytes, offsetof<List>());
  while (field && !areEqual(key, changetype<usize>(field) + offsetof<Field>(), keyBytes)) field = field.next;
  return field;
}

/** Returns the value's index. */
@inline function addValue(start: usize, bytes: usize): u32 {
  // Ids and times differ most at their ends.
  const ending = load<u64>(start + bytes - 8) >> (8 * (8 - min<u64>(bytes, 8)));
  const hash = usize(((ending + bytes) * 0x9e3779b97f4a7c15) >> (64 - RECENT_BITS));
  const recent = changetype<Recent>(RECENT + offsetof<Recent>() * hash);
  if (recent.bytes === bytes && areEqual(recent.start, start, bytes)) return recent.index;
  recent.start = start;
  recent.bytes = bytes;
  recent.index = valueCount;
  for (let done: usize = 0; done < bytes; done += 16) v128.store(valuesEnd + done, v128.load(start + done));
  valuesEnd += bytes + 1;
  store<u8>(valuesEnd - 1, COMMA);
  return valueCount++;
}

/** The members lie on the stack, after the slot that takes the result's index. False if the plan is full. */
@inline function addStep(slot: usize, listNumber: u32, members: usize): bool {
  if (planEnd + 12 + 4 * members + MARGIN > LINES) return false;
  store<u32>(planEnd, valueCount);
  store<u32>(planEnd, listNumber, 4);
  store<u32>(planEnd, members, 8);
  for (let done: usize = 0; done < 4 * members; done += 16) v128.store(planEnd + done, v128.load(slot + done, 4), 12);
  planEnd += 12 + 4 * members;
  // "0," keeps the result's place in VALUES.
  store<u16>(valuesEnd, 0x2c30);
  valuesEnd += 2;
  store<u32>(slot, valueCount++);
  return true;
}

/** Passes over a value, and leaves its index at `slot` on the stack, all of which is free from there on. */
@inline function take(at: usize, list: List | null, slot: usize): usize {
  const first = byteAt(at);
  if (list) {
    if (first === OPEN_OBJECT) return takeObject(at, list, slot);
    if (first === OPEN_ARRAY) return takeArray(at, list, slot);
    // Text where fields were expected is of any length, and nearly always wanted with the rest of its record.
    if (first === QUOTE) return FAILED;
  }
  const end = skipValue(at);
  if (end !== FAILED) store<u32>(slot, addValue(at, end - at));
  return end;
}

function takeObject(at: usize, list: List, slot: usize): usize {
  const free = slot + 4 + 4 * list.size;
  if (free + MARGIN > INPUT) return FAILED;
  for (let member = slot + 4; member < free; member += 16) v128.store(member, i8x16.splat(0));
  at = skipSpace(at + 1);
  for (let isFirst = true; byteAt(at) !== CLOSE_OBJECT; isFirst = false) {
    const key = (isFirst ? at : skipByte(at, COMMA)) + 1;
    if (byteAt(key - 1) !== QUOTE) return FAILED;
    const keyEnd = skipPlainText(key);
    // A key with an escape in it could be another spelling of a listed one.
    if (byteAt(keyEnd) !== QUOTE) return FAILED;
    const field = fieldOf(list, key, keyEnd - key);
    at = skipByte(keyEnd + 1, COLON);
    at = skipSpace(field ? take(at, field.inner, free) : skipValue(at));
    if (field) store<u32>(slot + 4 + 4 * field.place, load<u32>(free));
  }
  return addStep(slot, list.number, list.size) ? at + 1 : FAILED;
}

/** An array of objects, to each of which the list applies. */
function takeArray(at: usize, list: List, slot: usize): usize {
  let count: usize = 0;
  for (at = skipSpace(at + 1); byteAt(at) !== CLOSE_ARRAY; count++) {
    const member = slot + 4 + 4 * count;
    if (at === FAILED || member + MARGIN > INPUT) return FAILED;
    at = count === 0 ? at : skipByte(at, COMMA);
    at = byteAt(at) === OPEN_OBJECT ? skipSpace(takeObject(at, list, member)) : FAILED;
  }
  return addStep(slot, 0, count) ? at + 1 : FAILED;
}

/** Projects the lines at INPUT, the last of which has no newline after it. Returns the end of VALUES. */
export function project(list: usize, bytes: usize): usize {
  store<u8>(INPUT + bytes, NEWLINE);
  memory.fill(RECENT, 0, RECENT_BYTES);
  // "[{}," takes index 0. Without an object in it, V8 might store the array as numbers and have to convert it.
  store<u32>(VALUES, 0x2c7d7b5b);
  valuesEnd = VALUES + 4;
  valueCount = 1;
  planEnd = PLAN;
  for (let start = INPUT, line = LINES; start <= INPUT + bytes; line += 8) {
    const first = skipSpace(start);
    let end = byteAt(first) === OPEN_OBJECT ? skipSpace(takeObject(first, changetype<List>(list), STACK)) : FAILED;
    store<u32>(line, byteAt(end) === NEWLINE ? load<u32>(STACK) : 0, 4);
    if (byteAt(end) !== NEWLINE) end = skipLine(start);
    store<u32>(line, end - INPUT);
    start = end + 1;
  }
  store<u8>(valuesEnd - 1, CLOSE_ARRAY);
  return valuesEnd;
}
