import type { RecordedChange } from "../../model/conversation";
import { asFields, asList, asText, type Fields } from "../shared/fields";

function changeIn({ file, filePath, type, status, before, after, patch, diff }: Fields): RecordedChange {
  return {
    path: asText(filePath ?? file),
    before: type === "add" || status === "added" ? null : asText(before),
    after: asText(after),
    diff: asText(patch ?? diff),
    lacksIndentation: true,
  };
}

/** From a tool's metadata, in either version. Version 2 says only in its `output` whether a write made the file. */
export function changesIn(metadata: unknown, output: string): RecordedChange[] | undefined {
  const { files, filediff, exists } = asFields(metadata) ?? {};
  if (exists === false || output.startsWith("Created file successfully")) return [{ before: null }];
  if (exists === true || output.startsWith("Wrote file successfully")) return [{}];
  const changes = asList(files ?? [filediff]).map(changeIn);
  return changes.length > 0 ? changes : undefined;
}
