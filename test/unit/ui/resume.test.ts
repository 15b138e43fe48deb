import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { describe, expect, it } from "vitest";
import { findProgram } from "../../../scripts/lib/programs.mjs";
import { keptOpenOnFailure } from "../../../src/ui/navigation/launcher";
import { sessionRow } from "../../../src/ui/tree/rows";
import { write } from "../../builders/files.mjs";
import { NOW, session } from "../../support/sessions";
import { scratchFolder } from "../../support/world";

it.each([
  [{ liveness: "dead", live: false }, true],
  [{ liveness: "unknown", live: false }, true],
  [{ liveness: "unknown", live: true }, false],
  [{ liveness: "unknown", live: false, unverified: { forMs: 1 } }, false],
  [{ liveness: "unknown", live: false, held: true }, false],
  [{ liveness: "alive", live: true }, false],
])("offers Resume for %j: %s", (state, isOffered) => {
  const resumable = session("a", { held: false, ...state, resume: { program: "claude", args: [], env: {} } });
  expect(sessionRow(resumable, { nameProject: String, now: NOW }).traits.includes("resumable")).toBe(isOffered);
});

describe.each([
  ["linux", "/bin/sh"],
  ["win32", findProgram("pwsh")],
])("the launcher for %s", (platform, shell) => {
  const ID = "a b;$(touch owned)'&";

  function launch(exitCode) {
    const home = scratchFolder();
    const program = write(path.join(home, "it's $HOME", "agent"), `#!/bin/sh\nprintf '<%s>' "$@"; exit ${exitCode}\n`);
    fs.chmodSync(program, 0o755);
    const { args, env } = keptOpenOnFailure({ program, args: ["--resume", ID], env: {} }, platform);
    const quiet = { POWERSHELL_TELEMETRY_OPTOUT: "1", POWERSHELL_UPDATECHECK: "Off" };
    const variables = { PATH: process.env.PATH, HOME: home, ...quiet, ...env };
    return spawnSync(shell, args, { cwd: home, env: variables, input: "\n", encoding: "utf8" });
  }

  const canRun = it.runIf(shell && process.platform !== "win32");

  canRun("passes the program and its arguments on unparsed, and ends with the agent", () => {
    expect(launch(0)).toMatchObject({ status: 0, stdout: `<--resume><${ID}>` });
  });

  canRun("waits after a failure", () => {
    expect(launch(3).stdout).toContain("exit code 3. Press Enter");
  });
});
