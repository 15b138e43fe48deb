// The one place where the settings files and the flags of every command become an engine's configuration.

import type { Host } from "../engine/host";
import { shortenHome } from "../model/doctor-text";
import { type DoctorReport, ok } from "../model/problem";
import type { Configuration } from "../model/status";
import { oneLine } from "../model/text";
import { type CommonOptions, namedFolders } from "./options";
import { configFile, isMap, readSettingsFiles, type SettingsSource } from "./settings-files";

/** A later source outranks an earlier one. */
export function sourcesFrom(options: CommonOptions, { agents, userHome }: Host): SettingsSource[] {
  const named = namedFolders(options, agents);
  const files = options.config === false ? [] : readSettingsFiles(userHome);
  // A command that names a folder is about that folder, and not about those that the settings name for other agents.
  if (named) for (const { settings } of files) for (const { folderSetting } of agents) delete settings[folderSetting];
  return [
    ...files,
    ...(options.set ? [{ name: "--set", settings: options.set }] : []),
    ...(named ? [{ name: "The folder flags", settings: named }] : []),
  ];
}

export function configurationFrom(options: CommonOptions, { agents }: Host, sources: SettingsSource[]): Configuration {
  const settings = new Map<string, unknown>();
  for (const [key, value] of sources.flatMap((source) => Object.entries(source.settings))) {
    const earlier = settings.get(key);
    // As in the editor, a map such as `prices` is merged entry by entry.
    settings.set(key, isMap(earlier) && isMap(value) ? { ...earlier, ...value } : value);
  }
  return {
    settings: Object.fromEntries(settings),
    discover: !namedFolders(options, agents),
    withHosts: options.hosts,
    agentVariables: Object.assign({}, ...sources.map(({ agentVariables }) => agentVariables)),
  };
}

/** Doctor's section on where each setting came from. It gives no value, since a command can hold a secret. */
export function describeSources(
  options: CommonOptions,
  sources: SettingsSource[],
  userHome: string,
): DoctorReport["sections"][number] {
  const lines = sources.map(({ name, settings, agentVariables = {} }, index) => {
    const keys = Object.keys(settings).map((key) => {
      const later = sources.slice(index + 1).findLast((source) => Object.hasOwn(source.settings, key));
      return later ? `${key} (${isMap(settings[key]) ? "merged with" : "replaced by"} ${later.name})` : key;
    });
    return `${name}: ${[...keys, ...Object.keys(agentVariables)].join(", ") || "no setting"}.`;
  });
  const files =
    options.config === false
      ? ["No settings file is read, because of --no-config."]
      : [
          !sources.some(({ agentVariables }) => agentVariables) && "No editor has settings for Context Ring.",
          !sources.some(({ name }) => name === configFile()) && `${configFile()} is not there.`,
        ];
  const findings = [...lines, ...files, "Every other setting has its default."].flatMap((text) =>
    text ? ok(shortenHome(oneLine(text), userHome)) : [],
  );
  return { title: "Settings", findings };
}
