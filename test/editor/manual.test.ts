import { expect, it } from "vitest";
import { countOf, describeInEditor } from "./editor";

/** A closed page's frame lingers for a moment. */
const webviewOf = ({ page }) =>
  page.locator("iframe.webview.ready:visible").last().contentFrame().frameLocator("#active-frame");

const OPEN_MANUAL = "Context Ring: Open manual";

const imageWidths = (view) => view.locator("img").evaluateAll((images) => images.map((image) => image.naturalWidth));

describeInEditor("The extension's page and the manual", {}, (editor) => {
  it("the page has no broken image or dead link, and names the command that opens the manual", async () => {
    const { window } = editor;
    await window.page.getByRole("tab", { name: /^Extensions/ }).click();
    await window.click(window.row("Context Ring"));
    const page = webviewOf(window);
    await page.locator("strong", { hasText: OPEN_MANUAL }).waitFor();

    expect(await imageWidths(page)).not.toContain(0);
    // The editor takes the address from a link that it will not follow, and leaves the link.
    expect(await page.locator('a:not([href^="https:"], #scroll-to-top)').allTextContents()).toEqual([]);
    expect(await page.locator("body").innerText()).not.toContain("fresh clone");
  });

  it("that command shows the manual's front page with its images, whose links lead from page to page", async () => {
    const { window } = editor;
    await window.run("View: Close All Editors");
    await window.run(OPEN_MANUAL);
    const manual = webviewOf(window);
    await manual.getByRole("link", { name: "Your data" }).waitFor();
    await countOf(manual.locator("img")).toBeGreaterThan(0);
    await expect.poll(() => imageWidths(manual)).not.toContain(0);

    await manual.getByRole("link", { name: "Settings", exact: true }).click();
    await manual.locator('a[href^="agents.md#"]').first().click();
    await manual.getByRole("heading", { level: 1, name: "Agents" }).waitFor();
  });
});
