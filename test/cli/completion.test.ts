import fs from "node:fs";
import path from "node:path";
import { describe, expect, it } from "vitest";
import { DAY } from "../../src/model/time";
import { write } from "../builders/files.mjs";
import { HOSTILE } from "../support/awkward-sessions";
import { Terminal } from "../support/terminal";
import { World } from "../support/world";

const FISH_PROMPT = "function fish_prompt; echo -n 'ready> '; end; set fish_autosuggestion_enabled 0";

/** Each with the line that the manual gives. */
const SHELLS = {
  bash: [["bash", "--norc", "--noprofile"], 'eval "$(context-ring completion bash)"'],
  zsh: [["zsh", "-f"], 'autoload -U compinit && compinit -u; eval "$(context-ring completion zsh)"'],
  fish: [["fish", "--no-config", "-C", FISH_PROMPT], "context-ring completion fish | source"],
};

describe.each(Object.entries(SHELLS))("%s", (_, [shell, setUp]) => {
  it("completes commands, flags, values, ids and paths, and runs nothing of a transcript", async () => {
    const world = new World();
    world.claude({ id: "3f2a0000-0000-4000-8000-000000000001" }).turn(1000, HOSTILE);
    world.claude({ id: "3f2b0000-0000-4000-8000-000000000002", cwd: "/a$(touch owned)" }).turn(1000, "`touch owned`");
    world.claude({ id: "77770000-0000-4000-8000-000000000003", clock: Date.now() - 30 * DAY }).turn(1000);
    write(path.join(world.home, "notes.txt"), "");
    const terminal = new Terminal(world, { shell, columns: 120 });
    await terminal.screen.toMatch(/ready>$/);
    terminal.type(`${setUp}; echo loaded\n`);
    await terminal.screen.toMatch(/^loaded\nready>$/m);

    async function complete(typed, expected, keys = ["Tab"]) {
      terminal.press("C-e", "C-u", "C-l");
      await terminal.screen.toBe("ready>");
      terminal.type(`context-ring ${typed}`);
      terminal.press(...keys);
      await terminal.screen.toMatch(expected);
    }
    await complete("inb", /ring inbox$/);
    await complete("statusline unin", /statusline uninstall$/);
    await complete("sessions --cac", /sessions --cached$/);
    await complete("sessions --no-co", /sessions --no-config$/);
    await complete("usage --by proj", /--by project$/);
    await complete("usage --by=mod", /--by=model$/);
    await complete("--set stall.job", /--set stall\.jobMinutes=$/);
    await complete("usage --since yest", /--since yesterday$/);
    await complete("connect gem", /connect gemini$/);
    await complete("sessions --project a", /--project acme-api$/);
    await complete("show 3f2a", /show 3f2a0000$/);
    await complete("--json inspect 77", /inspect 77770000$/);
    await complete("touched not", /touched notes\.txt$/);
    await complete(
      "seen 3f2",
      /(?=[\s\S]*3f2a0000)(?=[\s\S]*3f2b0000)/,
      shell[0] === "bash" ? ["Tab", "Tab"] : ["Tab"],
    );
    expect(fs.existsSync(path.join(world.home, "owned"))).toBe(false);
  });
});

it("takes the ids from the folder that the line names", async () => {
  const [world, other] = [new World(), new World()];
  world.claude().turn(1000);
  const { id } = other.claude().turn(1000, "Elsewhere");
  const { stdout } = await world.cli("complete", "--", "--claude-dir", other.claudeDir, "show", "");
  expect(stdout.match(/^\w+\t.*/gm)).toEqual([`${id.slice(0, 8)}\tended: Elsewhere`]);
});
