// `workspace.yaml`, beside the transcript: it is there from launch, and alone has the title.
import { parseDocument } from "yaml";
import * as z from "zod";
import { MalformedError } from "../../system/errors";
import { text } from "../shared/schema";

const workspace = z.object({ cwd: text, branch: text, name: text, user_named: text });

/** Undefined if it is not valid. */
function parseYaml(source: string): unknown {
  // With this schema every value is a string, so that a title such as `404` stays one.
  const document = parseDocument(source, { schema: "failsafe", logLevel: "silent" });
  try {
    return document.errors.length === 0 ? document.toJS() : undefined;
  } catch {
    // An alias that names nothing is found only here.
    return undefined;
  }
}

/** The error is in our own words, since the parser's would quote the title. */
export function parseWorkspace(source: string): z.output<typeof workspace> {
  const parsed = workspace.safeParse(parseYaml(source)).data;
  if (!parsed) throw new MalformedError("it is not a valid YAML mapping");
  return parsed;
}
