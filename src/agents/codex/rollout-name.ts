/** After a revert the same thread goes on in a new file, which adds an id of its own. */
const ROLLOUT_NAME = /^rollout-\d{4}-\d\d-\d\dT\d\d-\d\d-\d\d-([^_.]+)(?:_([^_.]+))?\.jsonl(?:\.zst)?$/;

export function idsInName(name: string): { threadId: string | undefined; rolloutId: string | undefined } {
  const [, threadId, rolloutId = threadId] = ROLLOUT_NAME.exec(name) ?? [];
  return { threadId, rolloutId };
}
