// The status line bridge as Claude Code runs it on Windows without Git Bash.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { write } from "../builders/files.mjs";
import { run, scratchHome } from "./rig.mjs";

const PAYLOAD = '{ "session_id": "abc-1", "cwd": "C:\\\\Users\\\\José $(x) `y` 🚀" }\n';
const FLAGS = ["-NoProfile", "-NonInteractive", "-ExecutionPolicy", "Bypass", "-Command"];

async function connected(commandIn) {
  const world = scratchHome(["--require", path.resolve("test/windows/as-windows.cjs")]);
  write(path.join(world.home, "line.ps1"), "[Console]::In.ReadToEnd().Trim()\n/bin/sh -c 'exit 128'\n'→ done'\n");
  const own = commandIn && { statusLine: { type: "command", command: commandIn } };
  const settings = write(path.join(world.claudeDir, "settings.json"), own ?? {});
  assert.equal((await world.cli("statusline", "install")).code, 0);
  const { command } = JSON.parse(fs.readFileSync(settings, "utf8")).statusLine;
  const env = { ...world.env, LANG: "C.UTF-8", POWERSHELL_TELEMETRY_OPTOUT: "1", POWERSHELL_UPDATECHECK: "Off" };
  const shell = (text, input = PAYLOAD) => run(process.env.PWSH, [...FLAGS, text], { env, input, cwd: world.home });
  const folder = path.join(world.state, "statusline");
  return { world, shell, command, folder, report: path.join(folder, "reports", "abc-1.json") };
}

const OWN_COMMANDS = {
  "a program": "/bin/cat",
  "a script": "~/line.ps1",
  "a command that reads $input": '$input | ConvertFrom-Json | ForEach-Object { "in $($_.cwd)" }',
  "quotes, comments and a second line": "<# it’s #> echo 'a''b' \"c\\\" # note\necho d\\",
};

for (const [kind, own] of Object.entries(OWN_COMMANDS)) {
  test(`${kind} gives the same line with the bridge, without it, and after an uninstall`, async () => {
    const { world, shell, command, folder, report } = await connected(own);
    const plain = await shell(own);
    assert.match(plain.stdout, /José|a'b/);
    assert.deepEqual(await shell(command), plain);
    assert.equal(fs.readFileSync(report, "utf8"), PAYLOAD);

    await run(process.execPath, ["dist/uninstall.js"], { env: world.env });
    assert.deepEqual(await shell(command), plain);
    assert.equal(fs.existsSync(folder), false);
  });
}

test("the exit code and error output pass through, also when nothing can be saved", async () => {
  const { shell, command, folder } = await connected("[Console]::Error.Write('warning'); 'line'; exit 3");
  fs.rmSync(path.join(folder, "reports"), { recursive: true });
  write(path.join(folder, "reports"), "not a folder");
  assert.deepEqual(await shell(command), { code: 3, stdout: "line\n", stderr: "warning" });
});

test("the user's line is shown where a policy restricts the language", async () => {
  const { shell, command } = await connected("/bin/cat");
  const restricted = `$ExecutionContext.SessionState.LanguageMode = 'ConstrainedLanguage'\n${command}`;
  assert.deepEqual(await shell(restricted), { code: 0, stdout: PAYLOAD, stderr: "" });
});

test("with no line of the user's it prints nothing, replaces the report, and lets no id name a path", async () => {
  const { shell, command, report } = await connected();
  write(report, "older");
  for (const input of [PAYLOAD, '{"session_id":"../../escaped"}'])
    assert.deepEqual(await shell(command, input), { code: 0, stdout: "", stderr: "" });
  assert.deepEqual(fs.readdirSync(path.dirname(report)), ["abc-1.json", "unnamed.json"]);
  assert.equal(fs.readFileSync(report, "utf8"), PAYLOAD);
});

test("a script that nobody has renewed removes the bridge's files, and the line stays", async () => {
  const { shell, command, folder, report } = await connected("/bin/cat");
  write(report, "older");
  fs.utimesSync(path.join(folder, "save.ps1"), new Date(0), new Date(0));
  assert.deepEqual(await shell(command), { code: 0, stdout: PAYLOAD, stderr: "" });
  assert.deepEqual(fs.readdirSync(folder), []);
});
