// The end of a conversation, as `top` shows it.
import { text } from "node:stream/consumers";
import { wrapLine } from "../../cli/layout";
import { colours } from "../../cli/output";
import type { Engine } from "../../engine/engine";
import type { Session } from "../../model/session";
import { markdownOfSession } from "../page/markdown";
import type { Size } from "./screen";

const LAST_PROMPTS = 10;

export class Reading {
  #wrapped: { width: number; lines: string[] } | undefined;
  /** How many lines lie below the screen. It opens at the end, where the news is. */
  #below = 0;

  private constructor(
    readonly session: Session,
    private readonly text: string,
  ) {}

  static async open(engine: Engine, session: Session): Promise<Reading> {
    const markdown = await text(markdownOfSession(engine, session, LAST_PROMPTS));
    return new Reading(session, markdown.trimEnd().replaceAll("\t", "    "));
  }

  move(steps: number): void {
    this.#below = Math.max(0, Math.min(this.#below - steps, this.#wrapped?.lines.length ?? 0));
  }

  lines({ width, height }: Size): string[] {
    if (this.#wrapped?.width !== width) {
      const wrap = (line: string) => wrapLine(line, width).map(/^##? /.test(line) ? colours.bold : String);
      this.#wrapped = { width, lines: this.text.split("\n").flatMap(wrap) };
    }
    const { lines } = this.#wrapped;
    const last = Math.max(0, lines.length - height);
    this.#below = Math.min(this.#below, last);
    return lines.slice(last - this.#below, last - this.#below + height);
  }
}
