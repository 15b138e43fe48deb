import type { Facts } from "../../model/facts";
import { localPath } from "../../system/paths";

/** Only so many projects are watched, since each costs a few file calls at every check. */
const MAX_CHECKED = 10;

interface Project {
  folder: string;
  ids: Set<string>;
  lastRecordAt: number;
  signature: string;
}

/**
 * Notices a change to the settings of the projects that were last worked in. A live session reads its project's again at
 * every check anyway, and an ended one in any other project does so at the next rescan.
 */
export class RecentProjects {
  readonly #byFolder = new Map<string, Project>();
  #checked: Project[] = [];

  /** `signatureOf` reads a project's settings files, and differs when one of them has changed. */
  constructor(private readonly signatureOf: (folder: string) => Promise<string>) {}

  /** Call when a session's reading has used its project's settings. */
  async add(id: string, { cwd, lastRecordAt }: Pick<Facts, "cwd" | "lastRecordAt">): Promise<void> {
    const folder = localPath(cwd ?? "");
    if (!folder) return;
    const signature = this.#byFolder.get(folder)?.signature ?? (await this.signatureOf(folder));
    const project = this.#byFolder.get(folder) ?? { folder, ids: new Set<string>(), lastRecordAt: 0, signature };
    this.#byFolder.set(folder, project);
    project.ids.add(id);
    project.lastRecordAt = Math.max(project.lastRecordAt, lastRecordAt ?? 0);
    this.#checked = [...new Set([...this.#checked, project])]
      .sort((a, b) => b.lastRecordAt - a.lastRecordAt)
      .slice(0, MAX_CHECKED);
  }

  /** The sessions whose project's settings have changed since the last call. */
  async changedIds(): Promise<string[]> {
    const changed = this.#checked.map(async (project) => {
      const before = project.signature;
      project.signature = await this.signatureOf(project.folder);
      return project.signature === before ? [] : [...project.ids];
    });
    return (await Promise.all(changed)).flat();
  }
}
