// A file of one record per line, which is appended to.
import { mayBeHalfWritten } from "./json-record";
import { LineSplitter } from "./lines";
import type { FileCursor, OpenFile } from "./open-file";
import type { BeginRead, ReadOptions } from "./source";

export async function readLineLog(file: OpenFile, options: ReadOptions, begin: BeginRead): Promise<FileCursor> {
  const { size } = file.stat;
  const cursor = await usableCursor(file, options);
  const unreadFrom = cursor?.offset ?? 0;
  const maySkip = options.lastBytes !== undefined && (cursor !== undefined || options.from === undefined);
  const from = maySkip ? Math.max(unreadFrom, size - (options.lastBytes ?? size)) : unreadFrom;
  const take = begin(from > unreadFrom ? "middle" : cursor ? "cursor" : "beginning");

  const splitter = new LineSplitter(cursor?.line, from);
  const isWhole = ({ offset }: { offset: number }) => from === unreadFrom || offset > from;
  let end = from;
  for await (const chunk of file.chunks(from, options)) {
    const records = splitter.push(chunk, options.projection);
    take(records[0] && !isWhole(records[0]) ? records.slice(1) : records);
    end += chunk.length;
    if (end < size && splitter.offset - from >= (options.pauseAfterBytes ?? Infinity))
      return { ...file.cursorAt(splitter.offset, splitter.line), size: end, version: "", isPaused: true };
  }

  // A last line with no newline is either half written, and waits for the rest, or a whole record.
  const rest = splitter.rest();
  if (rest.offset === size || !isWhole(rest) || mayBeHalfWritten(rest.bytes)) {
    return file.cursorAt(rest.offset, rest.line, size === cursor?.offset && cursor.midLine);
  }
  take([rest]);
  return file.cursorAt(size, rest.line, true);
}

/** A look at the last bytes need not read a file again that was only touched or copied. */
async function usableCursor(file: OpenFile, { from, lastBytes }: ReadOptions): Promise<FileCursor | undefined> {
  const cursor = from as FileCursor | undefined;
  const fits = cursor && (await (lastBytes === undefined ? file.resumes(cursor) : file.extends(cursor)));
  return fits ? cursor : undefined;
}
