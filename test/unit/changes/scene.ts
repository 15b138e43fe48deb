import path from "node:path";
import { readChanges } from "../../../src/features/changes/read";
import { MINUTE, SECOND } from "../../../src/model/time";
import { numberedLines, repository } from "../../builders/edits.mjs";
import { World } from "../../support/world";

export const ORIGINAL = numberedLines(40);

/** A checkout, and sessions in it whose records are each a second after the one before, from five minutes ago. */
export function scene(files = { "app.ts": ORIGINAL, "lib.ts": ORIGINAL }) {
  const world = new World();
  const repo = repository(path.join(world.home, "shop"), files);
  let clock = Date.now() - 5 * MINUTE;
  const tick = () => {
    clock += SECOND;
    return clock;
  };
  const timed = (log) => Object.assign(log, { stamp: () => new Date(tick()).toISOString() });
  return {
    world,
    ...repo,
    app: repo.file("app.ts"),
    tick,
    timed,
    claude: (cwd = repo.folder) => timed(world.claude({ cwd })).turn(9000, "Add rate limiting"),
    codex: (cwd = repo.folder) => timed(world.codex({ cwd, clock })).turn(9000, "Refactor the checkout"),
    async read({ id }, reader = readChanges, ...args) {
      const engine = world.engine();
      const session = (await engine.list("unsaved")).find((each) => each.id === id);
      return reader(engine, session, ...args);
    },
  };
}
