import { MalformedError } from "../../system/errors";
import type { Sql } from "./layout";

/** Throws, naming the first table or column that is missing. */
export function requireColumns(sql: Sql, tables: Record<string, string[]>): void {
  const [missing] = Object.entries(tables).flatMap(([table, columns]) => {
    const present = sql.columnsOf(table);
    if (present.length === 0) return `table ${table}`;
    return columns.filter((column) => !present.includes(column)).map((column) => `column ${table}.${column}`);
  });
  if (missing) throw new MalformedError(`its schema is not one that we know: it has no ${missing}`);
}
