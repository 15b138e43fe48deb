// The user's settings, from the editor and from the CLI's own file. No folder of a workspace is ever looked at.
import fs from "node:fs";
import path from "node:path";
import envPaths from "env-paths";
import { type ParseError, parse } from "jsonc-parser";
import type { Problem } from "../model/problem";
import { SETTING_KEYS } from "../model/settings";
import { isGone, MalformedError, unreadable } from "../system/errors";
import { AGENT_VARIABLES, folderVariablesIn, settingsCopyFile } from "../system/settings-copy";
import { stateFolder } from "../system/state-folder";

const PREFIX = "contextRing.";
const DESKTOP_EDITORS = ["Code", "Code - Insiders", "Code - OSS", "VSCodium", "Cursor", "Windsurf"];
const REMOTE_EDITORS = [
  "vscode-server",
  "vscode-server-insiders",
  "vscodium-server",
  "cursor-server",
  "windsurf-server",
];

type Fields = Record<string, unknown>;

export interface SettingsSource {
  /** As Doctor names it. */
  name: string;
  /** Unchecked values by key, without the prefix. */
  settings: Fields;
  agentVariables?: Record<string, string>;
  problem?: Problem | undefined;
}

interface SavedFile {
  fields: Fields;
  savedAt: number;
  problem?: Problem | undefined;
}

export const isMap = (value: unknown): value is Fields =>
  typeof value === "object" && value !== null && !Array.isArray(value);

export const configFile = (): string => path.join(envPaths("context-ring", { suffix: "" }).config, "config.json");

/** As in the editor, what can be made out of a broken file still applies. No message quotes the file. */
function readFile(file: string, mayBeOurs = /(?:)/): SavedFile | undefined {
  try {
    const stat = fs.statSync(file, { throwIfNoEntry: false });
    if (!stat) return undefined;
    if (!stat.isFile()) throw new Error("it is not a file");
    const text = fs.readFileSync(file, "utf8").replace(/^\uFEFF/, "");
    const errors: ParseError[] = [];
    const parsed: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true }) ?? {};
    const fault = errors[0]
      ? `it is not valid JSON (see line ${text.slice(0, errors[0].offset).split("\n").length})`
      : !isMap(parsed) && "it is not an object in braces";
    const problem = fault && mayBeOurs.test(text) ? unreadable(file, new MalformedError(fault)) : undefined;
    return { fields: isMap(parsed) ? parsed : {}, savedAt: stat.mtimeMs, problem };
  } catch (error) {
    return isGone(error) ? undefined : { fields: {}, savedAt: 0, problem: unreadable(file, error) };
  }
}

/** `{"stall": {"jobMinutes": 5}}` is another way to write `{"stall.jobMinutes": 5}`. */
function flatten(fields: Fields, above = ""): [string, unknown][] {
  return Object.entries(fields).flatMap(([name, value]): [string, unknown][] => {
    const key = above + name;
    const isGroup = SETTING_KEYS.some((known) => [known, PREFIX + known].some((form) => form.startsWith(`${key}.`)));
    return isGroup && isMap(value) ? flatten(value, `${key}.`) : [[key, value]];
  });
}

function editorSource(name: string, { fields, savedAt, problem }: SavedFile): SettingsSource & { savedAt: number } {
  const all = new Map(flatten(fields));
  const ours = SETTING_KEYS.flatMap((key) => (all.has(PREFIX + key) ? [[key, all.get(PREFIX + key)]] : []));
  const agentVariables = folderVariablesIn(fields[AGENT_VARIABLES]);
  return { name, settings: Object.fromEntries(ours), agentVariables, problem, savedAt };
}

/** `Machine` holds what the Remote tab of Settings saves, and outranks `User`. */
function editorFile(dataFolder: string, scope: "User" | "Machine") {
  const file = path.join(dataFolder, scope, "settings.json");
  // A fault in a file that has nothing for us cannot affect a figure.
  const saved = readFile(file, /contextRing|CLAUDE_CONFIG_DIR/);
  return saved ? [editorSource(file, saved)] : [];
}

function usualDataFolders(userHome: string): string[] {
  const { APPDATA, XDG_CONFIG_HOME, XDG_DATA_HOME } = process.env;
  const inHome = (...names: string[]) => path.join(userHome, ...names);
  const applications =
    process.platform === "win32"
      ? APPDATA || inHome("AppData", "Roaming")
      : process.platform === "darwin"
        ? inHome("Library", "Application Support")
        : XDG_CONFIG_HOME || inHome(".config");
  return [
    ...DESKTOP_EDITORS.map((name) => path.join(applications, name)),
    ...REMOTE_EDITORS.map((name) => inHome(`.${name}`, "data")),
    path.join(XDG_DATA_HOME || inHome(".local", "share"), "code-server"),
  ];
}

/** Of the editors whose files have anything for us, the one whose settings were saved last. */
function likeliestEditor(userHome: string): SettingsSource[] {
  const editors = usualDataFolders(userHome).map((folder) => [
    ...editorFile(folder, "User"),
    ...editorFile(folder, "Machine"),
  ]);
  const hasOurs = ({ settings, agentVariables }: SettingsSource) =>
    Object.keys({ ...settings, ...agentVariables }).length > 0;
  const savedAt = (files: { savedAt: number }[]) => Math.max(...files.map((file) => file.savedAt));
  const [newest] = editors.filter((files) => files.some(hasOurs)).sort((a, b) => savedAt(b) - savedAt(a));
  // A file that cannot be read may be the one that has them.
  return newest ?? editors.flat().filter(({ problem }) => problem);
}

/** Those of the editor that was used last. A file that was saved after its copy was made replaces that copy. */
function editorSources(userHome: string): SettingsSource[] {
  // The editor knows nothing of `--state-dir`.
  const file = settingsCopyFile(stateFolder());
  const saved = readFile(file);
  if (!saved) return likeliestEditor(userHome);
  const { editor, dataFolder, settings } = saved.fields;
  if (saved.problem || typeof dataFolder !== "string" || !isMap(settings)) {
    const problem = saved.problem ?? unreadable(file, new MalformedError("it has an unexpected form"));
    const fix = "Open the editor, which writes it again, or delete it.";
    return [{ name: file, settings: {}, problem: { ...problem, fix } }, ...likeliestEditor(userHome)];
  }
  const copy = editorSource(`${editor}'s user settings, as copied to ${file}`, { ...saved, fields: settings });
  const [user, machine] = [editorFile(dataFolder, "User"), editorFile(dataFolder, "Machine")];
  const isNewer = ({ savedAt }: { savedAt: number }) => savedAt > copy.savedAt;
  return user.some(isNewer) ? [...user, ...machine] : [copy, ...machine.filter(isNewer)];
}

/** Every key of this file is meant for us, so one that is unknown is passed on, to be reported. */
function ownSource(): SettingsSource[] {
  const name = configFile();
  const saved = readFile(name);
  if (!saved) return [];
  const entries = flatten(saved.fields).map(([key, value]) => [key.replace(/^contextRing\./, ""), value]);
  return [{ name, settings: Object.fromEntries(entries), problem: saved.problem }];
}

/** A later source outranks an earlier one. */
export const readSettingsFiles = (userHome: string): SettingsSource[] => [...editorSources(userHome), ...ownSource()];
