// The bridge across shells, upgrades and uninstalls. Its PowerShell half runs in `npm run test:windows`.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { unwrap } from "../../../src/agents/claude/bridge/delegate";
import { connect, disconnect } from "../../../src/agents/claude/bridge/edit";
import { Bridge } from "../../../src/agents/claude/bridge/install";
import { DAY } from "../../../src/model/time";
import { write } from "../../builders/files.mjs";
import { snapshotOf, World } from "../../support/world";

const BOTH = "posix-or-powershell";
const PAYLOAD = '{"session_id":"abc-1"}\n';
const settingsWith = (command) => JSON.stringify({ statusLine: { type: "command", command } });

async function connected(command = "/bin/cat", shells = "posix") {
  const world = new World();
  const file = write(path.join(world.claudeDir, "settings.json"), command ? settingsWith(command) : "{}");
  const bridge = new Bridge(file, world.state, shells);
  await bridge.apply("install", await bridge.plan("install"));
  const folder = path.dirname(bridge.script);
  return {
    world,
    file,
    bridge,
    files: () => (fs.existsSync(folder) ? fs.readdirSync(folder, { recursive: true }).sort() : []),
    age: (days) => fs.utimesSync(bridge.script, new Date(), new Date(Date.now() - days * DAY)),
    run: (shell = "/bin/sh") =>
      spawnSync(shell, ["-c", JSON.parse(fs.readFileSync(file, "utf8")).statusLine.command], {
        input: PAYLOAD,
        encoding: "utf8",
        env: { HOME: world.home, PATH: "/nowhere" },
      }),
  };
}

describe("the command for Windows", () => {
  it("gives back any command, and replaces the form that needs Git Bash", () => {
    const unit = fc.constantFrom(
      "'",
      "’",
      '"',
      "\\",
      "\n",
      "#",
      ">",
      "#>",
      "#''>",
      "$input",
      "; exit #> >$null; ",
      " # context-rin",
    );
    fc.assert(
      fc.property(fc.string({ unit }), (command) => {
        const both = connect(settingsWith(command), "/s/save.sh", BOTH);
        expect(connect(connect(settingsWith(command), "/s/save.sh"), "/s/save.sh", BOTH)).toBe(both);
        expect(disconnect(both)).toBe(settingsWith(command));
      }),
    );
    expect(disconnect(connect(null, "/s/save.sh", BOTH))).toBeNull();
  });

  const MINE =
    "echo `# <#` >/dev/null; { /bin/sh '/s/save.sh' || command -p cat; } 2>/dev/null | eval 'mine'; exit #> >$null; $own = 'mine'; try { & '/s/save.ps1' $own; exit $LASTEXITCODE } catch { iex $own } # context-ring";

  // Users' settings hold these forms for good.
  it.each([
    [MINE, "mine"],
    [
      "echo `# <#` >/dev/null; { /bin/sh '/s/save.sh' || command -p cat; } 2>/dev/null | eval '$input'; exit #> >$null; $own = '$input'; try { & '/s/save.ps1' $own; exit $LASTEXITCODE } catch { [Console]::In.ReadToEnd() | & ([scriptblock]::Create($own)) } # context-ring",
      "$input",
    ],
    [
      "echo `# <#` >/dev/null; /bin/sh '/s/save.sh' >/dev/null 2>&1 || :; exit #> >$null; try { & '/s/save.ps1' } catch {}; exit 0 # context-ring",
      null,
    ],
  ])("is recognised as released: %s", (command, original) => {
    expect(unwrap(command)).toMatchObject({ original, shells: BOTH });
  });

  it("is left alone when one of its halves was edited", () => {
    expect(() => disconnect(settingsWith(MINE.replace("$own = 'mine'", "$own = 'new'")))).toThrow(/edited form/);
  });

  it.skipIf(process.platform === "win32").each(["/bin/sh", "/bin/bash"])("works under %s", async (shell) => {
    const mine = await connected("/bin/cat; echo '#> ('\necho warning >&2; exit 3", BOTH);
    expect(mine.run(shell)).toMatchObject({ stdout: `${PAYLOAD}#> (\n`, stderr: "warning\n", status: 3 });
    const alone = await connected(null, BOTH);
    expect(alone.run(shell)).toMatchObject({ stdout: "", stderr: "", status: 0 });
    for (const { files } of [mine, alone]) expect(files()).toContain("reports/abc-1.json");
  });
});

describe.skipIf(process.platform === "win32")("the script", () => {
  const WORKING = { stdout: PAYLOAD, stderr: "", status: 0 };

  it("is done without once it has gone, and comes back if a Context Ring is still in use", async () => {
    const { world, file, bridge, files, run } = await connected();
    const settings = snapshotOf(world.claudeDir);
    run();
    fs.rmSync(world.state, { recursive: true });
    expect(run()).toMatchObject(WORKING);
    expect(files()).toEqual([]);

    await bridge.maintain();
    expect(run()).toMatchObject(WORKING);
    expect(files()).toEqual(["reports", "reports/abc-1.json", "save.sh"]);
    expect(snapshotOf(path.dirname(file))).toEqual(settings);
  });

  it.each([
    [13, false, true],
    [15, false, false],
    [15, true, true],
  ])("%i days old, and renewed: %s, goes on saving: %s", async (days, isRenewed, saves) => {
    const { bridge, files, age, run } = await connected();
    age(days);
    if (isRenewed) await bridge.maintain();
    expect(run()).toMatchObject(WORKING);
    expect(files()).toEqual(saves ? ["reports", "reports/abc-1.json", "save.sh"] : []);
  });

  it("of an earlier release is replaced, and that of a later one is kept", async () => {
    const { bridge } = await connected();
    const [current, later] = [fs.readFileSync(bridge.script, "utf8"), "# Context Ring, revision 1000: …\n"];
    for (const [found, kept] of [
      ["# Context Ring: saves …\n", current],
      [later, later],
    ]) {
      write(bridge.script, found);
      await bridge.maintain();
      expect(fs.readFileSync(bridge.script, "utf8")).toBe(kept);
    }
  });

  it.each(["{}", "{ half", connect(null, "/elsewhere/save.sh")])("is not written for the settings %j", async (text) => {
    const world = new World();
    await new Bridge(write(path.join(world.claudeDir, "settings.json"), text), world.state).maintain();
    expect(fs.existsSync(world.state)).toBe(false);
  });
});
