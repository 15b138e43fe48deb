/** Compares dotted version numbers. A missing version is not known to be older than anything. */
export function isOlder(version: string | null, than: string): boolean {
  if (version === null) return false;
  const [ours, theirs] = [version.split("."), than.split(".")];
  const differences = theirs.map((part, index) => Number.parseInt(ours[index] ?? "0", 10) - Number(part));
  return (differences.find((difference) => difference !== 0) ?? 0) < 0;
}
