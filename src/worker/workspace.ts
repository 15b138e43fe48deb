import path from "node:path";
import type { Projects } from "../engine/projects";
import type { PlacedSession } from "../model/places";
import type { Session } from "../model/session";
import { isWithin, plainPath } from "../system/paths";

/** Tells which project a session belongs to, and whether that is this window's. */
export class Workspace {
  constructor(
    readonly folders: string[],
    private readonly projects: Projects,
  ) {}

  async place(session: Session): Promise<PlacedSession> {
    if (session.host !== null) return { project: null, inWorktree: false, ...session, inWorkspace: false };
    if (session.cwd === null) return { ...session, project: null, inWorktree: false, inWorkspace: false };
    const isOwn = (folder: string) => this.folders.some((own) => plainPath(own) === plainPath(folder));
    const locate = (folder: string) => this.projects.locate(folder, isOwn(folder));
    const [location, ...own] = await Promise.all([locate(session.cwd), ...this.folders.map(locate)]);
    const inWorkspace = own.some(({ names }) =>
      names.some((parent) => location.names.some((name) => isWithin(name, parent))),
    );
    const { project, inWorktree = false } = location;
    return { ...session, project, inWorktree, inWorkspace: inWorkspace && path.isAbsolute(session.cwd) };
  }
}
