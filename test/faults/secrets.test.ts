import fs from "node:fs";
import path from "node:path";
import { expect, it } from "vitest";
import { write } from "../builders/files.mjs";
import { writePiModels } from "../builders/pi.mjs";
import { WiderWorld } from "../support/copilot-pi-qwen";

const SECRET = "planted4secret";
/** Without a window, a project's settings for Pi would not be read. */
const WINDOW = ["--set", 'contextWindows={"large":200000}'];

/** Returns the files that we read and that hold the secret. */
async function plant(world) {
  const { copilot, pi, qwen } = world.dirs;
  const cwd = path.join(world.home, "project");
  const keyed = { apiKey: SECRET, headers: { [SECRET]: SECRET }, baseUrl: `https://${SECRET}@example.com` };
  const session = await world.qwen({ cwd }).prompt("Go").call(20_000).run({ ipcToken: SECRET });
  const meta = session.subagent("Look").turn(5000).file.replace(".jsonl", ".meta.json");
  world.pi({ cwd }).turn(20_000);
  const { folder } = world.copilot().turn(20_000).workspace(`token: ${SECRET}`);
  for (const file of [
    path.join(pi, "auth.json"),
    path.join(qwen, "oauth_creds.json"),
    path.join(copilot, "config.json"),
  ])
    write(file, keyed);
  const settingsFolders = [pi, qwen, path.join(cwd, ".pi"), path.join(cwd, ".qwen")];
  return [
    session.pointer,
    path.join(folder, "workspace.yaml"),
    write(meta, { persistedCliFlags: keyed }),
    writePiModels(pi, [{ id: "large", contextWindow: 200_000, ...keyed }], keyed),
    write(path.join(pi, "models-store.json"), { local: { models: [{ id: "other", ...keyed }] } }),
    ...settingsFolders.map((dir) => write(path.join(dir, "settings.json"), { env: keyed, ...keyed })),
  ];
}

it.each([
  ["whole", (text) => text, false],
  ["cut short after it", (text) => `[${text.slice(0, text.indexOf(SECRET) + SECRET.length)}`, true],
  ["missing its quotes", (text) => `{${text.replaceAll(`"${SECRET}"`, SECRET)}`, true],
  [
    "of another form",
    () => JSON.stringify({ pid: SECRET, providers: SECRET, context: SECRET, [SECRET]: 1 }),
    undefined,
  ],
])("a secret in a file that is %s reaches no output, error or saved file", async (_, resave, isNamed) => {
  const world = new WiderWorld();
  const files = await plant(world);
  for (const file of files) write(file, resave(fs.readFileSync(file, "utf8")));

  const { sessions, problems } = await world.json("sessions", ...WINDOW);
  expect(sessions).toHaveLength(3);
  if (isNamed !== undefined)
    expect(problems.map((problem) => problem.path).sort()).toEqual(isNamed ? files.sort() : []);
  const runs = [];
  for (const args of [["sessions"], ["doctor"], ["doctor", "--json"], ["rescan", "--force", "--json"]])
    runs.push(await world.cli(...args, ...WINDOW));
  const names = fs.readdirSync(world.state, { recursive: true }).map((name) => path.join(world.state, name));
  const saved = names.filter((file) => fs.statSync(file).isFile()).map((file) => fs.readFileSync(file, "utf8"));
  expect(saved.length).toBeGreaterThan(2);
  expect(JSON.stringify([sessions, problems, runs, saved])).not.toContain(SECRET);
});
