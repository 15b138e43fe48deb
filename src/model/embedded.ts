// A subagent whose records are in its parent's transcript. Its unit is named `<file>#subagent=<id>`, which
// `Transcripts.read` takes like any other. The user is only ever shown the file.

const EMBEDDED = /^(.*)#subagent=([\w-]+)$/s;

/** Whether an id can stand in such a name. */
export const isEmbeddableId = (id: string): boolean => /^[\w-]+$/.test(id);

export const embeddedTranscript = (file: string, subagentId: string): string => `${file}#subagent=${subagentId}`;

export function splitTranscript(transcript: string): { file: string; subagentId: string | undefined } {
  const [, file = transcript, subagentId] = EMBEDDED.exec(transcript) ?? [];
  return { file, subagentId };
}
