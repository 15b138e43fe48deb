// What the agents that share a format record of a change to a file.
import type { RecordedChange } from "../../model/conversation";
import { asFields, asText } from "./fields";

/** Gemini CLI's, which Qwen Code took over. The latter cuts long texts short, and says only in `output` that a file is new. */
export function changeOnDisplay(display: unknown, output: string): RecordedChange[] | undefined {
  const fields = asFields(display);
  if (fields?.["fileDiff"] === undefined) return undefined;
  const whole = (name: string) => (fields[`${name}Truncated`] ? undefined : asText(fields[name]));
  const isNew = fields["isNewFile"] ?? /^(Successfully created and wrote to|Created) new file/.test(output);
  return [{ before: isNew ? null : whole("originalContent"), after: whole("newContent"), diff: whole("fileDiff") }];
}

/** In the style of `git diff`, as Copilot CLI writes it. */
export function changesInDiff(diff: unknown): RecordedChange[] | undefined {
  const [, ...files] = (asText(diff) ?? "").split(/^diff --git /m);
  if (files.length === 0) return undefined;
  return files.map((file) => ({
    path: /^(?:---|\+\+\+) [ab]\/(?!dev\/null)(.+)/m.exec(file)?.[1],
    before: /^(create|new) file mode/m.test(file) ? null : undefined,
    // It takes a file's last line end for the start of one more line.
    diff: file.replace(/\n \n*$/, "\n"),
  }));
}
