import { execFileSync } from "node:child_process";
import path from "node:path";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { quoted, shellCommand, wayTo } from "../../../src/features/hosts/commands";
import { sshHostNames } from "../../../src/features/hosts/editor/ssh-config";
import { write } from "../../builders/files.mjs";
import { onLinux, scratchFolder, World } from "../../support/world";

describe.runIf(onLinux)("a quoted word", () => {
  it.each(["sh", "bash", "zsh", "fish"])("reaches a program unchanged through %s", (shell) => {
    const signs = fc.constantFrom(..."'\"\\$`!*?~#{}()[];&|<>=% \n\taé");
    const words = fc.sample(fc.string({ unit: signs }), 300);
    const line = `printf '%s\\000' ${words.map(quoted).join(" ")}`;
    const env = { PATH: process.env.PATH, HOME: scratchFolder(), LANG: "C.UTF-8" };
    expect(execFileSync(shell, ["-c", line], { env, encoding: "utf8" }).split("\0")).toEqual([...words, ""]);
  });
});

it("has ssh ask nothing and forward nothing, and leaves its checks of host keys alone", () => {
  const command = shellCommand({ ssh: "dev@box" });
  expect(command).toEqual(expect.arrayContaining(["BatchMode=yes", "ClearAllForwardings=yes", "ForwardAgent=no"]));
  expect(command.slice(-3)).toEqual(["--", "dev@box", "sh"]);
  expect(command.join(" ")).not.toMatch(/HostKey|KnownHosts/i);
});

it.each([
  ["docker exec -i box", "docker exec -i -t box sh"],
  ["/usr/bin/kubectl exec -i pod --", "/usr/bin/kubectl exec -i -t pod -- sh"],
  ["my-jump box", null],
])("gets a terminal through `%s` as `%s`, and else gives the command", (command, expected) => {
  const resume = { program: "claude", args: ["--resume", "1"], env: {} };
  const way = wayTo({ command: command.split(" ") }, resume, "/my work");
  expect(way.launch && [way.launch.program, ...way.launch.args.slice(0, -3)].join(" ")).toBe(expected);
  expect(way.command).toBe("cd '/my work' && claude --resume 1");
});

it("offers the names in an SSH config as users write it", async () => {
  const home = scratchFolder();
  const lines = [
    "\uFEFFHost dev build # two names",
    "  HostName 10.0.0.1",
    "host=*.corp !old",
    "Include conf.d/* gone",
  ];
  write(path.join(home, ".ssh", "config"), lines.join("\r\n"));
  write(path.join(home, ".ssh", "conf.d", "work"), '\tHOST\t"gpu" dev\n# Host retired\nInclude ~/.ssh/config\n');
  expect(await sshHostNames(home)).toEqual(["dev", "build", "gpu"]);
});

it.each([
  [{ box: { ssh: "-oProxyCommand=x" } }, "is not one destination"],
  [{ box: "dev@box" }, '{"ssh": "dev@box"}'],
  [{ box: { command: [] } }, "hosts"],
  [{ C: { ssh: "box" } }, "2 to 63 letters"],
])("refuses the setting %j, and starts nothing", async (hosts, cause) => {
  const engine = new World().engine({ hosts });
  await engine.list("fresh");
  expect(engine.problems().map(({ message }) => message)).toEqual([expect.stringContaining(cause)]);
  expect(engine.remotes.size).toBe(0);
});
