import { listAndFind } from "../../cli/find-session";
import type { CommonOptions } from "../../cli/options";
import { toJson } from "../../cli/output";
import { printPaged } from "../../cli/pager";
import type { Engine } from "../../engine/engine";
import { isClearedByLooking } from "../../model/relevance";
import { Attention } from "../attention/attention";
import { markdownOfSession } from "./markdown";

export interface ShowOptions {
  last?: number;
  /** False with `--no-pager`. */
  pager: boolean;
}

async function* asJson(key: string, markdown: AsyncIterable<string>, engine: Engine): AsyncGenerator<string> {
  let opening = `{"schema":1,"key":${toJson(key)},"markdown":"`;
  for await (const piece of markdown) {
    yield opening + toJson(piece).slice(1, -1);
    opening = "";
  }
  yield `","problems":${toJson(engine.problems())}}\n`;
}

export async function show(engine: Engine, options: CommonOptions & ShowOptions & { args: string[] }): Promise<number> {
  const { json, last, pager, args } = options;
  const session = await listAndFind(engine, args[0] ?? "", json);
  const markdown = markdownOfSession(engine, session, last);
  await printPaged(json ? asJson(session.key, markdown, engine) : markdown, pager && !json);
  // What goes to a script has not been in front of the user.
  if (process.stdout.isTTY && !json && isClearedByLooking(session)) await engine.feature(Attention).markSeen([session]);
  return 0;
}
