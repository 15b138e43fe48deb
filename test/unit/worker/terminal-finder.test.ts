import { expect, it } from "vitest";
import { MINUTE } from "../../../src/model/time";
import { parseJobStates } from "../../../src/system/job-control";
import { Lsof } from "../../../src/system/lsof";
import { sight } from "../../../src/worker/terminal-finder";
import { NOW, session } from "../../support/sessions";

/** Above any pid that the system gives out. */
const [FIRST, SECOND] = [5_000_001, 5_000_002];

const codex = (id, minutes, overrides?) =>
  session(id, {
    minutes,
    surface: "background",
    resume: { program: "codex", args: ["resume", id], env: {} },
    ...overrides,
  });

/** Each terminal has run its command for ten minutes. */
function sightIn(commands, sessions) {
  const pids = [FIRST, SECOND].slice(0, commands.length);
  const system = {
    processes: async () => pids.map((pid) => ({ pid, parentPid: 1, startedAt: NOW - 10 * MINUTE })),
    invocations: async () => pids.map((pid, index) => ({ pid, args: commands[index].split(" "), cwd: "/p/app" })),
  };
  const clues = { live: sessions.filter(({ live }) => live), all: () => sessions, launcherOf: async () => undefined };
  return sight(system, pids, sessions[0], clues).then(({ place, candidates }) =>
    place
      ? `${place.isGuess ? "guessed" : "in"} ${pids.indexOf(place.terminalPid) + 1}`
      : `${candidates.length} to choose`,
  );
}

it.each([
  ["nothing else fits", ["codex"], [codex("a", 1)], "guessed 1"],
  ["it was last written before the agent began", ["codex"], [codex("a", 20)], "1 to choose"],
  ["another session fits", ["codex"], [codex("a", 1), codex("b", 5)], "1 to choose"],
  ["one that is no longer live fits", ["codex"], [codex("a", 1), codex("b", 9, { live: false })], "1 to choose"],
  ["two terminals fit", ["codex", "codex"], [codex("a", 1)], "2 to choose"],
  ["a command line names it", ["codex", "codex resume a"], [codex("a", 20), codex("b", 1)], "in 2"],
  ["the agent that was started on it has moved on", ["codex resume a"], [codex("a", 5), codex("b", 1)], "1 to choose"],
  [
    "the terminal is another session's",
    ["codex"],
    [codex("a", 1), codex("b", 5, { surface: "terminal", pids: [FIRST] })],
    "0 to choose",
  ],
])("a session with no process of its own, when %s", async (_, commands, sessions, expected) => {
  expect(await sightIn(commands, sessions)).toBe(expected);
});

it("reads job states and a server's socket as macOS prints them", async () => {
  expect([...parseJobStates("    1 Ss   ??\n  501 T    ttys001\n  502 S+   ttys001\n").values()]).toEqual([
    { hasTerminal: false, isSuspended: false },
    { hasTerminal: true, isSuspended: true },
    { hasTerminal: true, isSuspended: false },
  ]);
  const lsof = new Lsof(async () => "p77\nf4\nn->0x1f2e\nf6\nn/private/tmp/tmux-501/default\n");
  expect(await lsof.socketOf(77)).toBe("/private/tmp/tmux-501/default");
});
