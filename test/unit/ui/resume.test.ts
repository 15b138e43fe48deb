import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { describe, expect, it } from "vitest";
import { findProgram } from "../../../scripts/lib/programs.mjs";
import { underLauncher } from "../../../src/ui/navigation/launcher";
import { singleRow } from "../../../src/ui/tree/session-rows";
import { Launches } from "../../../src/worker/launches";
import { write } from "../../builders/files.mjs";
import { standIn } from "../../builders/processes.mjs";
import { NOW, session } from "../../support/sessions";
import { scratchFolder, World } from "../../support/world";

it.each([
  [{ liveness: "dead", live: false }, true],
  [{ liveness: "unknown", live: false }, true],
  [{ liveness: "unknown", live: true }, false],
  [{ liveness: "unknown", live: false, unverified: { forMs: 1 } }, false],
  [{ liveness: "unknown", live: false, held: true }, false],
  [{ liveness: "unknown", live: false, activity: "waiting" }, false],
  [{ liveness: "alive", live: true }, false],
])("offers Resume for %j: %s", (state, isOffered) => {
  const resumable = session("a", { held: false, ...state, resume: { program: "claude", args: [], env: {} } });
  expect(singleRow(resumable, { nameProject: String, now: NOW }).traits.includes("resumable")).toBe(isOffered);
});

describe.each([
  ["linux", "/bin/sh"],
  ["win32", findProgram("pwsh")],
])("the launcher for %s", (platform, shell) => {
  const ID = "a b;$(touch owned)'&";

  function launch(exitCode, claimed = "") {
    const home = scratchFolder();
    const program = write(path.join(home, "it's $HOME", "agent"), `#!/bin/sh\nprintf '<%s>' "$@"; exit ${exitCode}\n`);
    fs.chmodSync(program, 0o755);
    const claim = path.join(home, "claim");
    if (claimed !== null) write(claim, claimed);
    const { args, env } = underLauncher({ program, args: ["--resume", ID], env: {} }, claim, platform);
    const quiet = { POWERSHELL_TELEMETRY_OPTOUT: "1", POWERSHELL_UPDATECHECK: "Off" };
    const variables = { PATH: process.env.PATH, HOME: home, ...quiet, ...env };
    const result = spawnSync(shell, args, { cwd: home, env: variables, input: "\n", encoding: "utf8" });
    return { ...result, isClaimed: fs.existsSync(claim) };
  }

  const canRun = it.runIf(shell && process.platform !== "win32");

  canRun("passes the program and its arguments on unparsed, and ends with the agent", () => {
    expect(launch(0)).toMatchObject({ status: 0, stdout: `<--resume><${ID}>` });
  });

  canRun("waits after a failure, and gives up its claim", () => {
    expect(launch(3)).toMatchObject({ stdout: expect.stringContaining("exit code 3. Press Enter"), isClaimed: false });
  });

  canRun("starts nothing when the editor runs it again", () => {
    for (const claimed of [null, "4242"]) expect(launch(0, claimed)).toMatchObject({ status: 0, stdout: "" });
  });
});

it("a session is claimed by one window, until its launcher is gone", async () => {
  const [stateDir, { system }] = [scratchFolder(), new World()];
  const [one, other] = [new Launches(stateDir, system), new Launches(stateDir, system)];
  const claim = await one.claim("pi:a");
  expect(await other.claim("pi:a")).toBeUndefined();
  const launcher = await standIn('echo $$ >"$1"', claim);
  expect([await other.claim("pi:a"), await other.launcherOf("pi:a")]).toEqual([undefined, launcher.pid]);
  await launcher.end();
  expect(await other.claim("pi:a")).toBe(claim);
});
