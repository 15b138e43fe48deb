import fs from "node:fs";
import path from "node:path";
import { describe, expect, it } from "vitest";
import { usageOf } from "../builders/claude.mjs";
import { write } from "../builders/files.mjs";
import { Terminal } from "../support/terminal";
import { onLinux, World } from "../support/world";

const prices = (output, model = "claude-sonnet-4-6") => ({ [model]: { input: 0, output } });
const ours = (output) => ({ "contextRing.prices": prices(output) });

/** A million tokens of output, so that the cost is the price that applies. The table's is $15. */
class PricedWorld extends World {
  config = path.join(this.home, ".config/context-ring/config.json");
  copy = path.join(this.state, "editor-settings.json");

  constructor() {
    super();
    this.claude()
      .prompt("Go")
      .reply(1, { usage: usageOf(0, { output_tokens: 1e6 }) });
  }

  /** `second` orders the files in time. */
  save(file, content, second = 0) {
    const at = Date.now() / 1000 - 100 + second;
    fs.utimesSync(write(path.resolve(this.home, file), content), at, at);
  }

  saveCopy(settings, second) {
    this.save(this.copy, { editor: "Cursor", dataFolder: path.join(this.home, "data"), settings }, second);
  }

  async cost(...args) {
    return (await this.cli("status", "--format", "{today}", ...args)).stdout.trim();
  }
}

describe.runIf(onLinux)("settings", () => {
  it("come from the editor, then config.json, then --set, and with --no-config from --set alone", async () => {
    const world = new PricedWorld();
    const set = ["--set", `prices=${JSON.stringify(prices(3))}`];
    expect(await world.cost()).toBe("$15.00");
    world.save(".config/Code/User/settings.json", { ...ours(1), "contextRing.follow": false });
    expect(await world.cost()).toBe("$1.00");
    world.save(world.config, { prices: prices(9, "another-model") });
    expect(await world.cost()).toBe("$1.00");
    world.save(world.config, { prices: prices(2) });
    expect(await world.cost()).toBe("$2.00");
    expect(await world.cost(...set)).toBe("$3.00");
    expect(await world.cost("--no-config")).toBe("$15.00");
    expect(await world.cost("--no-config", ...set)).toBe("$3.00");

    const { sections } = await world.json("doctor", "--set", "follow=true");
    expect(sections.at(-1).findings.map(({ text }) => text)).toEqual([
      "~/.config/Code/User/settings.json: prices (merged with ~/.config/context-ring/config.json), follow (replaced by --set).",
      "~/.config/context-ring/config.json: prices.",
      "--set: follow.",
      "Every other setting has its default.",
    ]);
  });

  it("are those of the editor that was used last, unless its file has been saved since", async () => {
    const world = new PricedWorld();
    world.save(".config/Code/User/settings.json", ours(1), 1);
    world.save(".vscode-server/data/Machine/settings.json", ours(2), 2);
    world.save(".config/Windsurf/User/settings.json", { "editor.fontSize": 12 }, 3);
    expect(await world.cost()).toBe("$2.00");
    world.save("data/User/settings.json", ours(3), 4);
    world.saveCopy(ours(4), 5);
    expect(await world.cost()).toBe("$4.00");
    expect(await world.cost("--state-dir", path.join(world.home, "other"))).toBe("$4.00");
    world.save("data/User/settings.json", ours(5), 6);
    expect(await world.cost()).toBe("$5.00");
  });

  it("never come from the folder that the command runs in", async () => {
    const world = new PricedWorld();
    for (const file of [".vscode/settings.json", "config.json"]) world.save(`repository/${file}`, ours(1));
    const { text } = await new Terminal(world).run("cd repository; context-ring status --format {today}");
    expect(text).toBe("$15.00");
  });

  it.each([
    ["a BOM, CRLF, comments and a last comma", `\uFEFF{\r\n// Mine\r\n"prices": ${JSON.stringify(prices(2))},\r\n}`],
    ["the editor's prefix", ours(2)],
    ["groups in braces", { contextRing: { prices: prices(2), stall: { jobMinutes: 5 } } }],
  ])("are read from a config.json with %s", async (_, content) => {
    const world = new PricedWorld();
    world.save(world.config, content);
    expect(await world.json("status", "--format", "{today}")).toMatchObject({ text: "$2.00", problems: [] });
  });

  it.each([
    [".config/context-ring/config.json", '{\n"prices": sk-secret}', "not valid JSON (see line 2)"],
    [".config/context-ring/config.json", "[]", "not an object"],
    [".config/Code/User/settings.json", '{"key": "sk-secret" "contextRing.follow": true}', "not valid JSON"],
    ["state/editor-settings.json", "{}", "unexpected form"],
  ])("in a broken %s are a problem that names the cause, and quotes nothing", async (file, content, cause) => {
    const world = new PricedWorld();
    world.save(file, content);
    const { problems } = await world.json("sessions");
    expect(problems).toMatchObject([{ path: path.join(world.home, file), message: expect.stringContaining(cause) }]);
    expect((await world.cli("doctor")).stdout).not.toContain("secret");
    expect(await world.cost()).toBe("$15.00 (!)");
  });

  it("of others, in an editor's broken file, are no problem of ours", async () => {
    const world = new PricedWorld();
    world.save(".config/Code/User/settings.json", '{"editor.fontSize" 12}');
    expect(await world.cost()).toBe("$15.00");
  });

  it("name folders as in the editor, but a folder flag lists that folder alone", async () => {
    const [world, second, third] = [new World(), new World(), new World()];
    const [claude, codex] = [second.claude().turn(1000), second.codex().turn(1000)];
    const named = third.claude().turn(1000);
    write(path.join(world.home, ".config/Code/User/settings.json"), {
      "contextRing.codex.dirs": [second.codexDir],
      "claudeCode.environmentVariables": [
        { name: "CLAUDE_CONFIG_DIR", value: second.claudeDir },
        { name: "ANTHROPIC_API_KEY", value: "sk-secret" },
      ],
    });
    const ids = async (...args) => (await world.json("sessions", ...args)).sessions.map(({ id }) => id).sort();
    expect(await ids()).toEqual([claude.id, codex.id].sort());
    expect(await ids("--claude-dir", third.claudeDir)).toEqual([named.id]);
    expect((await world.cli("doctor")).stdout).not.toMatch(/secret|API_KEY/);
  });
});
