// The terminal while `top` has it. However the process ends, short of SIGKILL, the terminal is put back as it was.
import { emitKeypressEvents, type Key } from "node:readline";

/** The alternate screen, no cursor, and no wrapping: a character that is wider than we measured then moves no line. */
const TAKE = "\x1b[?1049h\x1b[?25l\x1b[?7l";
const GIVE_BACK = "\x1b[0m\x1b[?7h\x1b[?25h\x1b[?1049l";

export interface Size {
  width: number;
  height: number;
}

export class Screen {
  /** While this is true, nothing is drawn. */
  isMuted = false;
  /** What each line shows. Undefined while the terminal is not ours. */
  #lines: string[] | undefined;

  /** `redraw` is called when what was drawn is lost, or the size has changed. */
  constructor(
    onKey: (key: Key) => void,
    private readonly redraw: () => void,
  ) {
    emitKeypressEvents(process.stdin);
    process.stdin.on("keypress", (_, key: Key) => (key.ctrl && key.name === "z" ? this.#suspend() : onKey(key)));
    process.stdout.on("resize", () => this.repaint());
    process.on("exit", () => this.giveBack());
    if (process.platform !== "win32") process.on("SIGTSTP", this.#suspend);
  }

  get size(): Size {
    return { width: process.stdout.columns || 80, height: process.stdout.rows || 24 };
  }

  take(): void {
    process.stdin.setRawMode(true).resume();
    process.stdout.write(TAKE);
    this.#lines = [];
    this.redraw();
  }

  giveBack(): void {
    if (!this.#lines) return;
    this.#lines = undefined;
    process.stdout.write(GIVE_BACK);
    process.stdin.setRawMode(false).pause();
  }

  /** Writes only the lines that have changed. */
  draw(lines: string[]): void {
    const before = this.#lines;
    if (!before || this.isMuted) return;
    this.#lines = lines;
    const changes = lines.map((line, row) => (line === before[row] ? "" : `\x1b[${row + 1}H\x1b[2K${line}`)).join("");
    if (changes) process.stdout.write(changes);
  }

  repaint(): void {
    this.#lines &&= [];
    this.redraw();
  }

  /** In raw mode the terminal does not stop us by itself. `kill` returns once the shell has continued us. */
  readonly #suspend = (): void => {
    if (process.platform === "win32") return;
    const wasOurs = this.#lines !== undefined;
    this.giveBack();
    process.off("SIGTSTP", this.#suspend);
    // The whole job is stopped, since the shell may be waiting for a wrapper such as npx.
    process.kill(0, "SIGTSTP");
    process.on("SIGTSTP", this.#suspend);
    if (wasOurs) this.take();
  };
}
