/** Runs a read that may end itself early, by calling `stop`. Returns whether it did. */
export async function readUntil(
  outer: AbortSignal,
  read: (signal: AbortSignal, stop: () => void) => Promise<unknown>,
): Promise<boolean> {
  const early = new AbortController();
  try {
    await read(AbortSignal.any([outer, early.signal]), () => early.abort());
  } catch (error) {
    if (!early.signal.aborted) throw error;
  }
  return early.signal.aborted;
}
