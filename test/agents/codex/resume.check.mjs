import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { describe, it } from "node:test";
import { codexFor } from "./rig.mjs";

describe("our resume launch takes up a session of Codex", () => {
  for (const folder of [undefined, ".codex-work"]) {
    it(`in ${folder ?? "the usual folder"}, though the editor's environment names another`, async (test) => {
      const rig = await codexFor(test, { folder });
      rig.launch({ args: ["--no-daemon"], env: { CODEX_HOME: folder ? rig.dir : null } });
      await rig.shows(/100% (context )?left/);
      await rig.say("Hello [in=50000]");
      const { id } = await rig.expectSameFigure(50_000);
      await rig.say("/quit");
      const { resume, cwd } = await rig.lists({ id, liveness: "dead" });

      rig.variables.CODEX_HOME = fs.mkdtempSync(path.join(rig.home, "another-"));
      rig.launch({ ...resume, cwd });
      await rig.expectSameFigure(50_000);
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
