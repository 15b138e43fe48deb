import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { describe, expect, it } from "vitest";
import { write } from "../../builders/files.mjs";
import { CLI, World } from "../../support/world";

const OWN_SETTINGS = '{\r\n\t"statusLine": {"type": "command", "command": "my-line"}\r\n}';

function withEveryAgent() {
  const world = new World();
  for (const agent of ["claude", "codex", "gemini", "pi", "qwen"]) world[agent]().turn(20_000);
  world.openCode();
  write(path.join(world.claudeDir, "settings.json"), OWN_SETTINGS);
  write(path.join(world.dirs.pi, "extensions", "mine.js"), "export default () => {};");
  return world;
}

/** Every folder and file outside the state folder, with its bytes. */
function agentFiles({ home, state }) {
  const paths = fs.readdirSync(home, { recursive: true }).map((name) => path.join(home, name));
  const outside = paths.filter((file) => !file.startsWith(state));
  return new Map(outside.map((file) => [file, fs.statSync(file).isFile() && fs.readFileSync(file, "base64")]));
}

const outcomes = ({ homes }) => Object.fromEntries(homes.map(({ agent, outcome }) => [agent, outcome]));
const all = (outcome) =>
  Object.fromEntries(["claude", "codex", "gemini", "opencode", "pi", "qwen"].map((agent) => [agent, outcome]));

describe.skipIf(process.platform === "win32")("connect", () => {
  it("says what each agent gains and what it costs, and changes nothing unasked", async () => {
    const world = withEveryAgent();
    const before = agentFiles(world);
    const { code, stdout, stderr } = await world.cli("connect");
    expect(stdout).toMatch(/Gemini CLI: .*\n {2}Gains: Approvals.*\n( {2}Adds .*\n)+ {2}Costs: .*Executing Hook/);
    expect(stdout).toMatch(/User-Agent.*from npm/s);
    expect([code, stderr]).toEqual([1, expect.stringContaining("--yes")]);
    expect(agentFiles(world)).toEqual(before);
  });

  it.runIf(process.platform === "linux").each([
    ["Y\n", true],
    ["\n", false],
  ])("asks in a terminal, where %j connects: %s", (input, connects) => {
    const world = withEveryAgent();
    const command = `'${process.execPath}' '${CLI}' connect Pi`;
    const { stdout } = spawnSync("script", ["-qc", command, "/dev/null"], { env: world.environment, input });
    expect(String(stdout)).toContain("Connect Pi? [y/N]");
    expect(fs.existsSync(path.join(world.dirs.pi, "extensions", "context-ring.js"))).toBe(connects);
  });

  it.each([
    ["disconnecting", (world) => world.cli("disconnect")],
    ["uninstalling", (world) => execFileSync(process.execPath, ["dist/uninstall.js"], { env: world.environment })],
  ])("is undone byte for byte by %s", async (_, undo) => {
    const world = withEveryAgent();
    const before = agentFiles(world);
    expect(outcomes(await world.json("connect", "--yes"))).toEqual(all("changed"));
    expect(outcomes(await world.json("connect"))).toEqual(all("unchanged"));
    await undo(world);
    expect(agentFiles(world)).toEqual(before);
    expect(outcomes(await world.json("disconnect"))).toEqual(all("unchanged"));
  });

  it("keeps what the user has since put in a folder that it made", async () => {
    const world = withEveryAgent();
    await world.cli("connect", "gemini", "--yes");
    write(path.join(world.geminiDir, "extensions", "other", "gemini-extension.json"), "{}");
    await world.cli("disconnect", "gemini");
    expect(fs.readdirSync(path.join(world.geminiDir, "extensions"))).toEqual(["other"]);
  });

  it("neither replaces nor removes a file of the same name that is not ours", async () => {
    const world = withEveryAgent();
    const file = write(path.join(world.dirs.pi, "extensions", "context-ring.js"), "// mine");
    expect(outcomes(await world.json("connect", "pi", "qwen", "--yes"))).toEqual({ pi: "refused", qwen: "changed" });
    await world.cli("disconnect");
    expect(fs.readFileSync(file, "utf8")).toBe("// mine");
  });

  it("names the agents if it is given another name", async () => {
    const { code, stderr } = await new World().cli("connect", "cursor");
    expect([code, stderr]).toEqual([2, expect.stringContaining("Use one of: claude")]);
  });

  it("has Doctor say when a hook can no longer report", async () => {
    const world = withEveryAgent();
    await world.cli("connect", "qwen", "--yes");
    expect((await world.cli("doctor")).stdout).toContain("The hook is connected.");
    fs.rmSync(world.state, { recursive: true });
    expect((await world.cli("doctor")).stdout).toContain("The hook is incomplete");
  });
});
