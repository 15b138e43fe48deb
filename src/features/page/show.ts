import { once } from "node:events";
import { listAndFind } from "../../cli/find-session";
import type { CommonOptions } from "../../cli/options";
import type { Engine } from "../../engine/engine";
import { markdownOf } from "./markdown";

async function write(text: string): Promise<void> {
  if (!process.stdout.write(text)) await once(process.stdout, "drain");
}

/** Prints a session's conversation as it is read, so that its length does not matter. */
export async function show(engine: Engine, { json, args }: CommonOptions & { args: string[] }): Promise<number> {
  const session = await listAndFind(engine, args[0] ?? "", json);
  const source = engine.sourceOf(session);
  if (!source) throw new Error("This session's folder is gone.");
  let opening = `{"schema":1,"key":${JSON.stringify(session.key)},"markdown":"`;
  for await (const piece of markdownOf(session, source, source.unit)) {
    await write(json ? opening + JSON.stringify(piece).slice(1, -1) : piece);
    opening = "";
  }
  if (json) await write(`","problems":${JSON.stringify(engine.problems())}}\n`);
  return 0;
}
