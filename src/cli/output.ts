import type { Problem } from "../model/problem";
import { oneLine } from "../model/text";

export const SCHEMA = 1;

export const print = (text: string) => void process.stdout.write(`${text}\n`);
export const printJson = (value: unknown) => print(JSON.stringify(value, null, process.stdout.isTTY ? 2 : undefined));
export const warn = ({ path, message, fix, stack }: Problem) =>
  console.error(`${oneLine(`${path}: ${message}`)}\n  → ${oneLine(fix)}${stack ? `\n${stack}` : ""}`);
