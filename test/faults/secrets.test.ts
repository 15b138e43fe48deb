import fs from "node:fs";
import path from "node:path";
import { expect, it } from "vitest";
import { write } from "../builders/files.mjs";
import { providersWith } from "../builders/opencode.mjs";
import { writePiModels } from "../builders/pi.mjs";
import { snapshotOf, World } from "../support/world";

const SECRET = "planted4secret";
/** Without a window, a project's settings for Pi would not be read. */
const WINDOW = ["--set", 'contextWindows={"large":200000}'];

/** Returns the files that we read and that hold the secret. */
async function plant(world) {
  const { opencode, copilot, pi, qwen } = world.dirs;
  const cwd = path.join(world.home, "project");
  const keyed = { apiKey: SECRET, headers: { [SECRET]: SECRET }, baseUrl: `https://${SECRET}@example.com` };
  const session = await world.qwen({ cwd }).prompt("Go").call(20_000).run({ ipcToken: SECRET });
  const meta = session.subagent("Look").turn(5000).file.replace(".jsonl", ".meta.json");
  world.pi({ cwd }).turn(20_000);
  const { folder } = world.copilot().turn(20_000).workspace(`token: ${SECRET}`);
  world.openCode().session({ cwd }).turn(20_000);
  world.openCode().run(`INSERT INTO credential VALUES ('acme', '${SECRET}');`);
  const provider = providersWith({ large: { context: 100_000 } }, { options: keyed });
  for (const file of [
    path.join(opencode, "auth.json"),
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
    write(path.join(world.home, ".config", "opencode", "opencode.json"), { provider }),
    write(path.join(cwd, "opencode.jsonc"), { provider, compaction: { auto: SECRET } }),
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
])("a secret in a file that is %s reaches no output, error, log or saved file", async (_, resave, isNamed) => {
  const world = new World();
  const files = await plant(world);
  for (const file of files) write(file, resave(fs.readFileSync(file, "utf8")));

  const { sessions, problems } = await world.json("sessions", ...WINDOW);
  expect(sessions).toHaveLength(4);
  if (isNamed !== undefined)
    expect(problems.map((problem) => problem.path).sort()).toEqual(isNamed ? files.sort() : []);
  // Damage reaches the output only as problems, and each command's JSON has every field of those.
  const isWhole = isNamed === false;
  const listings = ["sessions", "status", "doctor", "usage"];
  const commands = [
    ...listings.map((command) => [command, "--json"]),
    ...(isWhole ? listings.map((command) => [command]) : []),
    ["rescan", "--force", "--json"],
    ["search", "planted", "--tools", "--json"],
    ...(isWhole ? sessions : sessions.slice(0, 1)).flatMap(({ key }) => [
      ["show", key],
      ["inspect", key, "--json"],
    ]),
  ];
  const runs = [];
  for (const args of commands) runs.push(await world.cli(...args, ...WINDOW));
  expect(runs.filter(({ stdout }) => stdout === "")).toEqual([]);
  // The editor's log is written from the status that a window's engine posts.
  const watch = await world.watch({ contextWindows: { large: 200_000 } });
  const posted = [watch.status(), watch.changes];

  const saved = Object.keys(snapshotOf(world.state));
  const folders = new Set(saved.map((file) => path.relative(world.state, file).split(path.sep)[0]));
  expect([...folders]).toEqual(expect.arrayContaining(["roots", "usage"]));
  const contents = saved.map((file) => fs.readFileSync(file, "latin1"));
  expect(JSON.stringify([runs, posted, saved, contents])).not.toContain(SECRET);
});

it("a YAML alias that names nothing is a problem that does not quote it", async () => {
  const world = new World();
  const { folder } = world.copilot().turn(20_000).workspace(`name: *${SECRET}`);
  const { problems } = await world.list();
  expect(problems).toMatchObject([{ path: path.join(folder, "workspace.yaml") }]);
  expect(JSON.stringify(problems)).not.toContain(SECRET);
});
