/** Makes any text one word for `sh`. */
export const quote = (text: string): string => `'${text.replaceAll("'", `'\\''`)}'`;
