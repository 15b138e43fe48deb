// The editor passes a menu's command nothing but the id of the row. So a row that acts for sessions names them in it.
const SEPARATOR = "\t";

export const rowId = (name: string, keys: string[]): string => [name, ...keys].join(SEPARATOR);

/** A session's first row has its key for an id. */
export const keysOfRow = (id: string): string[] => (id.includes(SEPARATOR) ? id.split(SEPARATOR).slice(1) : [id]);
