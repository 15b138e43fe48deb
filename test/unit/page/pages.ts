import { onTestFinished } from "vitest";
import { pageCalls } from "../../../src/features/page/calls";

/** A session's page as the worker serves it. `choose` picks among the main sessions. */
export async function openPage(world, choose = (sessions) => sessions[0], transcript = undefined) {
  const engine = world.engine();
  const session = choose(await engine.list("fresh"));
  const calls = pageCalls({ engine });
  const source = transcript ? calls.pageOf(session.key, transcript) : { key: session.key };
  onTestFinished(() => calls.closePage(source));
  let extent = await calls.readPage(source);
  const ask = (query, ...args) => calls[`page${query[0].toUpperCase()}${query.slice(1)}`](source, ...args);
  return {
    engine,
    session,
    calls,
    source,
    ask,
    rows: () => ask("rows", 0, extent.rowCount),
    async readOn() {
      await engine.list("fresh");
      extent = await calls.readPage(source);
    },
    /** Each row as one line, without what the agent added by itself. */
    async said() {
      return (await this.rows()).filter(({ kind }) => kind !== "injected").map(lineFor);
    },
  };
}

function lineFor({ kind, text, name, target, isRewound }) {
  const words = kind === "tool" ? [name, target] : [kind, text];
  return [isRewound && "(rewound)", ...words].filter(Boolean).join(" ");
}
