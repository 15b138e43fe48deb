import { once } from "node:events";
import { listAndFind } from "../../cli/find-session";
import type { CommonOptions } from "../../cli/options";
import type { Engine } from "../../engine/engine";
import type { Session } from "../../model/session";
import { markdownOf } from "./markdown";
import type { PageCalls } from "./types";

async function write(text: string): Promise<void> {
  if (!process.stdout.write(text)) await once(process.stdout, "drain");
}

async function* piecesOf(engine: Engine, session: Session): AsyncGenerator<string> {
  const source = engine.sourceOf(session);
  if (session.host !== null) yield await engine.callsOn<PageCalls>(session.host).pageMarkdown({ key: session.key });
  else if (source) yield* markdownOf(session, source, source.unit);
  else throw new Error("This session's folder is gone.");
}

/** Prints a session's conversation as it is read, so that its length does not matter. */
export async function show(engine: Engine, { json, args }: CommonOptions & { args: string[] }): Promise<number> {
  const session = await listAndFind(engine, args[0] ?? "", json);
  let opening = `{"schema":1,"key":${JSON.stringify(session.key)},"markdown":"`;
  for await (const piece of piecesOf(engine, session)) {
    await write(json ? opening + JSON.stringify(piece).slice(1, -1) : piece);
    opening = "";
  }
  if (json) await write(`","problems":${JSON.stringify(engine.problems())}}\n`);
  return 0;
}
