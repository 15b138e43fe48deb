import { expect, it } from "vitest";
import { findSessionById } from "../../src/cli/find-session";

const session = (key, subagents = []) => ({
  key,
  agent: key.split(":")[0],
  id: key.split(/[:/]/).at(-1),
  title: "A task",
  subagents,
});
const sessions = [
  session("claude:ab12cd34-0001", [session("claude:ab12cd34-0001/f00d")]),
  session("claude:ab12ffff-0002"),
  session("codex:ab12ffff-0002"),
];

it.each([
  ["ab12cd34", "claude:ab12cd34-0001"],
  [" AB12CD34-0001 ", "claude:ab12cd34-0001"],
  ["codex:ab12ffff-0002", "codex:ab12ffff-0002"],
  ["claude:ab12cd", "claude:ab12cd34-0001"],
  ["f00d", "claude:ab12cd34-0001/f00d"],
])("finds %s", (typed, key) => expect(findSessionById(sessions, typed).key).toBe(key));

it("names the candidates for an ambiguous id, and refuses an unknown or empty one", () => {
  expect(() => findSessionById(sessions, "ab12ffff")).toThrow(/fits 2 sessions.*claude:ab12ffff.*codex:ab12ffff/s);
  expect(() => findSessionById(sessions, "0000")).toThrow("No session has the id 0000.");
  expect(() => findSessionById(sessions, " ")).toThrow("is empty");
});
