import assert from "node:assert/strict";
import path from "node:path";
import { describe, it } from "node:test";
import { claudeFor } from "./rig.mjs";

describe("our resume launch takes up a session of Claude Code", () => {
  for (const folder of [undefined, ".claude-work"]) {
    it(`in ${folder ?? "the usual folder"}, though the editor's environment names another`, async (test) => {
      const rig = await claudeFor(test, { folder });
      await rig.open({ env: { CLAUDE_CONFIG_DIR: folder ? rig.dir : null } });
      await rig.say("Hello [in=50000]");
      const { id } = await rig.expectSameFigure(50_000);
      await rig.say("/exit");
      const { resume, cwd } = await rig.lists({ id, liveness: "dead" });

      rig.variables.CLAUDE_CONFIG_DIR = path.join(rig.home, "another");
      await rig.open({ ...resume, cwd });
      await rig.shows(/Reply at 50000/);
      await rig.lists({ id, liveness: "alive" });
      await rig.say("Go on [in=70000]");
      await rig.expectSameFigure(70_000);
      const { sessions } = await rig.cli("sessions");
      assert.deepEqual(
        sessions.map((session) => [session.id, session.turns]),
        [[id, 2]],
      );
    });
  }
});
