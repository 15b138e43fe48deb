import leven from "leven";

/** The known name that was most likely meant. Undefined if none is close. */
export function nearest(typed: string, known: readonly string[]): string | undefined {
  const text = typed.trim().toLowerCase();
  const distanceTo = (name: string) => (text.length > 2 && name.startsWith(text) ? 1 : leven(text, name));
  const [best] = known
    .map((name) => ({ name, distance: distanceTo(name.toLowerCase()) }))
    .sort((a, b) => a.distance - b.distance);
  return best && best.distance <= Math.min(3, Math.floor((text.length + 1) / 3)) ? best.name : undefined;
}

/** What to tell someone who typed none of the known names. */
export function choiceAdvice(typed: string, known: readonly string[]): string {
  const meant = nearest(typed, known);
  return meant ? `Did you mean ${meant}?` : `Use one of: ${known.join(", ")}.`;
}
