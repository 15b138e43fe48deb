// Version 2 copies a session into tables of its own, and either version can then go on with its copy. So each copy is
// a transcript, named by the session's id and, for version 2, a suffix.

export type Version = 1 | 2;

const SUFFIX = "~2";

export const nameOf = (id: string, version: Version): string => (version === 2 ? id + SUFFIX : id);
export const versionOf = (name: string): Version => (name.endsWith(SUFFIX) ? 2 : 1);
export const idOf = (name: string): string => (versionOf(name) === 2 ? name.slice(0, -SUFFIX.length) : name);
