// A file that is one record, and is written whole.
import { LineSplitter } from "./lines";
import type { FileCursor, OpenFile } from "./open-file";
import type { BeginRead, ReadOptions } from "./source";

export async function readDocument(file: OpenFile, options: ReadOptions, begin: BeginRead): Promise<FileCursor> {
  const take = begin("beginning");
  const splitter = new LineSplitter();
  for await (const chunk of file.chunks(0, options)) splitter.hold(chunk);
  take([splitter.rest()]);
  return file.cursorAt();
}
