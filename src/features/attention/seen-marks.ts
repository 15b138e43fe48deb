import path from "node:path";
import { DAY } from "../../model/time";
import { Marks, nameOf } from "./marks";

/** For each session, the time up to which the user has seen what it did. */
export class SeenMarks extends Marks {
  constructor(stateDir: string) {
    super(path.join(stateDir, "seen"), 30 * DAY);
  }

  seenUntil(key: string): number {
    return this.timeOf(nameOf(key));
  }

  /** Like `add`, it has yet to be saved. */
  note(key: string, seenUntil: number): void {
    this.add(nameOf(key), seenUntil);
  }

  mark(key: string, seenUntil: number): Promise<void> {
    this.note(key, seenUntil);
    return this.save();
  }
}
