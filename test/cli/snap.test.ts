import fs from "node:fs";
import path from "node:path";
import { expect, it } from "vitest";
import { write } from "../builders/files.mjs";
import { onLinux, World } from "../support/world";

it.runIf(onLinux)("inside a snap it uses the user's one state folder, and takes over a revision's ledger", async () => {
  const world = new World();
  const revision = (number) => path.join(world.home, "snap", "code", String(number));
  const dataHome = (number) => path.join(revision(number), ".local", "share");
  const part = write(
    path.join(dataHome(201), "context-ring", "usage", "ledger.v1", "left.part"),
    fs.readFileSync("test/unit/usage/sample/ledger-1.part"),
  );
  world.claude().turn(9000);
  const outside = { CONTEXT_RING_STATE_DIR: "" };
  world.variables = { ...outside, SNAP_USER_DATA: revision(202), XDG_DATA_HOME: dataHome(202) };
  expect((await world.json("usage")).total.replies).toBe(7);
  expect([part, dataHome(202)].map(fs.existsSync)).toEqual([false, false]);
  world.variables = outside;
  fs.rmSync(world.claudeDir, { recursive: true });
  expect((await world.json("usage")).total.replies).toBe(7);
});
