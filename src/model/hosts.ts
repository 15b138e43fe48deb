// How what is on another host is named here.
import { shortenHome } from "./doctor-text";
import type { Session } from "./session";

/** It has two characters at least, so that `box:/srv` cannot be taken for a Windows path such as `C:/srv`. */
export const HOST_NAME = /^\w[\w.@-]{1,62}$/;
const PLACE = /^(\w[\w.@-]{1,62}):(.*)$/s;

/** A path as `scp` writes it. With a host it is never absolute, so nothing here opens it. */
export const onHost = (host: string | null, path: string): string => (host === null ? path : `${host}:${path}`);

/** The reverse of `onHost`, for an absolute path. */
export function splitHost(place: string): { host: string | null; path: string } {
  const [, host = null, path = place] = PLACE.exec(place) ?? [];
  return { host, path };
}

export const isLocal = ({ host }: Pick<Session, "host">): boolean => host === null;

/** The agent's folder stands for an account, and two hosts can have folders of one name. */
export const accountOf = ({ host, home }: Session): string => onHost(host, home);

export const folderText = ({ host, cwd }: Session, userHome: string): string | null =>
  cwd && (host === null ? shortenHome(cwd, userHome) : onHost(host, cwd));
