// `workspace.yaml`, beside the transcript: it is there from launch, and alone has the title.
import { parseDocument } from "yaml";
import * as z from "zod";
import { MalformedError } from "../../system/errors";
import { text } from "../schema";

const workspace = z.object({ cwd: text, branch: text, name: text, user_named: text });

/** The error is in our own words, since the parser's would quote the title. */
export function parseWorkspace(source: string): z.output<typeof workspace> {
  // With this schema every value is a string, so that a title such as `404` stays one.
  const document = parseDocument(source, { schema: "failsafe", logLevel: "silent" });
  const parsed = document.errors.length === 0 && workspace.safeParse(document.toJS()).data;
  if (!parsed) throw new MalformedError("it is not a valid YAML mapping");
  return parsed;
}
