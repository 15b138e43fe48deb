// Why a link failed, and what the user can do about it.
import { label } from "../../model/text";
import { COPIES_FOLDER } from "./types";

const TRY_IT = "Run the same command in a terminal to see why. It is tried again by itself.";
const NEEDS_NODE = 'Install Node 20 or later there, or give its path as "node" in the host\'s setting.';
const THEN_RESCAN = 'Then run "Rescan transcripts".';

/** `needsUser` marks what another attempt will not mend. Many refused logins can get a machine banned. */
const CAUSES = {
  noProgram: { says: "Its command cannot be started.", fix: "Install that program here, or correct the setting." },
  refusedKey: {
    says: "It refused the login.",
    fix: `Passwords cannot be asked for. Load your key with ssh-add, or send it there with ssh-copy-id. ${THEN_RESCAN}`,
    needsUser: true,
  },
  unknownHostKey: {
    says: "Its host key is not known.",
    fix: `Connect once with ssh in a terminal, and check the key that it shows. ${THEN_RESCAN}`,
    needsUser: true,
  },
  changedHostKey: {
    says: "Its host key has changed.",
    fix: `Connect with ssh in a terminal, and find out why before you accept the new key. ${THEN_RESCAN}`,
    needsUser: true,
  },
  noShell: {
    says: "Its login gave no shell.",
    fix: "Have its start-up files print a banner, ask or wait only in an interactive login. A command must not ask for a terminal (-t).",
  },
  noNode: { says: "It has no Node on its PATH, in a VS Code server or in nvm.", fix: NEEDS_NODE },
  oldNode: { says: "Its Node is too old, or does not run.", fix: NEEDS_NODE },
  fullDisk: { says: "Its disk is full.", fix: `Make room for 3 MB in ~/${COPIES_FOLDER} there.` },
  notCopied: { says: "The engine cannot be copied there.", fix: `Make ~/${COPIES_FOLDER} writable there.` },
  garbage: {
    says: "It sent something that the engine never would, and was cut off.",
    fix: `See that nothing else there prints to the link. ${THEN_RESCAN}`,
    needsUser: true,
  },
  flood: {
    says: "It went past a limit, and was cut off.",
    fix: `Name fewer agent folders under "settings" in the host's setting. ${THEN_RESCAN}`,
    needsUser: true,
  },
  silent: {
    says: "It does not answer.",
    fix: "Check the network, and that the host is up. It is tried again by itself.",
  },
  closed: { says: "The link has closed.", fix: TRY_IT },
} satisfies Record<string, { says: string; fix: string; needsUser?: true }>;

export type Cause = keyof typeof CAUSES;

export class LinkError extends Error {
  readonly fix: string;
  readonly needsUser: boolean;

  /** `detail` may come from the host. */
  constructor(
    readonly kind: Cause,
    detail?: string,
  ) {
    const cause = CAUSES[kind];
    const shown = label(detail);
    super(shown ? `${cause.says} (${shown})` : cause.says);
    this.fix = cause.fix;
    this.needsUser = "needsUser" in cause;
  }
}

/** OpenSSH exits with 255 whatever the cause, and does not translate these words. */
const SSH_ERRORS: [RegExp, Cause][] = [
  [/REMOTE HOST IDENTIFICATION HAS CHANGED/, "changedHostKey"],
  [/Host key verification failed/, "unknownHostKey"],
  [/Permission denied \(|Too many authentication failures/, "refusedKey"],
];

export const lastLineOf = (text: string): string | undefined => text.trim().split("\n").at(-1);

/** For a command that has ended. `printed` is what it wrote before our engine had started. */
export function errorOfExit(errors: string, printed: string): LinkError {
  const [, cause] = SSH_ERRORS.find(([pattern]) => pattern.test(errors)) ?? [];
  if (cause) return new LinkError(cause);
  if (printed.trim() !== "") return new LinkError("noShell", lastLineOf(printed));
  // Node ends the report of a crash with its version.
  return new LinkError("closed", /^\w*Error\b.*/m.exec(errors)?.[0] ?? lastLineOf(errors));
}
