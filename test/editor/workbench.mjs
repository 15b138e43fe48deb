// Page objects for the editor, shared by the UI tests and the screenshot script.
import { EventEmitter, once } from "node:events";
import path from "node:path";
import { launchBrowser } from "../../scripts/lib/browser.mjs";

export const STUB = path.resolve("test/editor/host/stub");

/** Three of the tree's redraws. */
const SETTLE_MS = 750;

export class Workbench {
  constructor(page) {
    this.page = page;
    this.ring = page.locator('[id="context-ring.context-ring.ring"]');
    this.container = page.locator(".activitybar .action-item", { has: page.locator('a[aria-label^="Context Ring"]') });
    this.badge = this.container.locator(".badge-content");
    this.sidebar = page.locator(".part.sidebar");
    this.rows = this.sidebar.locator(".monaco-list-row");
    this.hover = page.locator(".monaco-hover:visible");
    this.toasts = page.locator(".notification-toast");
    this.picks = page.locator(".quick-input-list .monaco-list-row");
    this.editor = page.locator(".editor-instance .view-lines").last();
    this.terminal = page.locator(".terminal-wrapper.active .xterm-rows");
    this.timeline = page.frameLocator("iframe.webview.ready").frameLocator("#active-frame");
  }

  row(text) {
    return this.rows.filter({ hasText: text });
  }

  /** A session's heading and rows, as `HEADING | fill and title | what it wants | where`. Empty if it is not listed. */
  entry(title) {
    return this.rows.evaluateAll((elements, title) => {
      const rows = elements.sort((a, b) => a.dataset.index - b.dataset.index);
      const parts = (row) => [...row.querySelectorAll(".label-name, .label-description")];
      const textOf = (row) =>
        parts(row)
          .map((part) => part.textContent)
          .join(" ")
          .replace(/\s+/g, " ")
          .trim();
      const isHeading = (row) => /^[A-Z ]+$/.test(parts(row)[0].textContent);
      const isTitle = (row) => row.querySelector('[class*="codicon-context-ring"], .codicon-layers');
      const start = rows.findIndex((row) => isTitle(row) && textOf(row).includes(title));
      if (start < 0) return "";
      const end = rows.findIndex((row, index) => index > start && (isTitle(row) || isHeading(row)));
      const heading = rows.slice(0, start).findLast(isHeading);
      const own = rows.slice(start, end < 0 ? undefined : end).map(textOf);
      return [heading ? parts(heading)[0].textContent : "", ...own].join(" | ");
    }, title);
  }

  /** The text that is on the screen. What an ellipsis or an edge hides is still in the DOM. */
  async visibleText(locator) {
    const texts = await locator.evaluateAll((elements) =>
      elements.map((element) => {
        const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
        const range = document.createRange();
        let text = "";
        for (let node = walker.nextNode(); node; node = walker.nextNode()) {
          const frames = [];
          for (let box = node.parentElement; box; box = box.parentElement)
            if (getComputedStyle(box).overflow !== "visible") frames.push(box.getBoundingClientRect());
          for (let index = 0; index < node.length; index++) {
            range.setStart(node, index);
            range.setEnd(node, index + 1);
            const { top, right, bottom, height } = range.getBoundingClientRect();
            const middle = (top + bottom) / 2;
            const isInside = (frame) => right <= frame.right + 1 && middle > frame.top && middle < frame.bottom;
            if (/\s/.test(node.data[index]) || (height > 0 && frames.every(isInside))) text += node.data[index];
          }
          text += " ";
        }
        return text.replace(/\s+/g, " ").trim();
      }),
    );
    return texts.join("\n");
  }

  toast(text) {
    return this.toasts.filter({ hasText: text });
  }

  async openView() {
    if (
      !(await this.sidebar
        .getByText(/^Context Ring/)
        .first()
        .isVisible())
    )
      await this.ring.click();
    await this.rows.first().waitFor();
  }

  async reload() {
    await Promise.all([this.page.waitForEvent("load", { timeout: 90_000 }), this.run("Developer: Reload Window")]);
    await this.ring.waitFor({ timeout: 90_000 });
  }

  async type(text) {
    await this.page.locator(".quick-input-box input").fill(text);
  }

  async run(title) {
    await (await this.#offer(title)).click();
  }

  /** A page takes the focus a moment after it is shown, which closes the palette. So it may need opening again. */
  async #offer(title, attemptsLeft = 4) {
    const command = this.picks.filter({ hasText: title }).first();
    try {
      await this.page.keyboard.press("F1");
      await this.page.locator(".quick-input-box input").fill(`>${title}`, { timeout: 10_000 });
      await command.waitFor({ timeout: 10_000 });
      return command;
    } catch (error) {
      if (attemptsLeft === 1) throw error;
      return this.#offer(title, attemptsLeft - 1);
    }
  }

  async runInNewTerminal(command) {
    this.hasMadeTerminal = true;
    await this.run("Terminal: Create New Terminal");
    await this.terminal.filter({ hasText: /^[^$#]*[$#]\s+$/ }).waitFor();
    await this.page.keyboard.type(`${command}\n`);
  }

  /** Stops the page's scripts, so that its extension host lives on and hears nothing, as after a lost connection. */
  async fallSilent() {
    const debugging = await this.page.context().newCDPSession(this.page);
    await debugging.send("Debugger.enable");
    await Promise.all([
      new Promise((resolve) => debugging.once("Debugger.paused", resolve)),
      debugging.send("Debugger.pause"),
    ]);
  }

  async pick(text) {
    await this.page.locator(".quick-input-title:visible").waitFor();
    await this.type(text);
    await this.picks.filter({ hasText: text }).first().click();
  }

  /** The tree is drawn later than the ring, and reuses its elements: a click while rows move lands on another. */
  async settle() {
    const order = async () => (await this.rows.locator(".label-name").allTextContents()).join().replace(/\d/g, "");
    let before;
    do {
      before = await order();
      await this.page.waitForTimeout(SETTLE_MS);
    } while (before !== (await order()));
  }

  /** A tooltip stays for as long as the mouse is on it, and may cover what is to be clicked next. */
  moveMouseAway() {
    return this.page.mouse.move(1000, 15);
  }

  async click(target, options) {
    await this.moveMouseAway();
    await target.waitFor();
    await this.settle();
    // On a busy machine the target's own tooltip can open before the check that nothing covers it.
    await target.click({ force: true, ...options });
  }

  async chooseFromMenu(row, action) {
    await this.click(row, { button: "right" });
    const item = this.page.getByRole("menuitem", { name: action });
    // A menu ignores clicks for a moment after it opens.
    await item.hover();
    await this.page.keyboard.press("Enter");
  }

  async tooltipOf(target) {
    await this.moveMouseAway();
    await this.hover.waitFor({ state: "hidden" });
    await this.settle();
    await target.hover();
    await this.hover.waitFor();
    return this.hover;
  }

  /** Decorations are drawn by CSS, not as text. */
  markerOf(row) {
    return row.locator(".monaco-icon-label").evaluate((label) => getComputedStyle(label, "::after").content);
  }

  async widenSidebar(width) {
    await this.moveMouseAway();
    await this.hover.waitFor({ state: "hidden" });
    const box = await this.sidebar.boundingBox();
    await this.page.mouse.move(box.x + box.width, 400);
    await this.page.mouse.down();
    await this.page.mouse.move(box.x + width, 400, { steps: 4 });
    await this.page.mouse.up();
  }
}

/** A browser that is signed in to the server. Each window that it opens has its own extension host. */
export async function connectTo(server, options) {
  const browser = await launchBrowser();
  const context = await browser.newContext({
    viewport: { width: 1280, height: 800 },
    permissions: ["clipboard-read", "clipboard-write"],
    ...options,
  });
  context.setDefaultTimeout(30_000);
  await context.request.post(`${server.origin}/login`, {
    form: { password: server.password },
    headers: { origin: server.origin },
  });
  return {
    async openWindow(folder, { waitsForRing = true } = {}) {
      const window = new Workbench(await context.newPage());
      await window.page.goto(server.urlOf(folder), { timeout: 90_000 });
      if (waitsForRing) await window.ring.waitFor({ timeout: 90_000 });
      return window;
    },
    /** Runs a module's `run` inside an extension host, beside the installed package. Resolves to its exit code. */
    async runInHost(folder, script) {
      const page = await context.newPage();
      const remote = (file) => `vscode-remote://${new URL(server.origin).host}${file}`;
      const payload = JSON.stringify(
        Object.entries({ extensionDevelopmentPath: remote(STUB), extensionTestsPath: remote(script) }),
      );
      const exits = new EventEmitter();
      const exited = once(exits, "exit");
      await page.exposeFunction("codeAutomationLog", () => {});
      await page.exposeFunction("codeAutomationExit", (code) => exits.emit("exit", code));
      await page.goto(server.urlOf(folder, { payload }), { timeout: 90_000 });
      return (await exited)[0];
    },
    close: () => browser.close(),
  };
}
