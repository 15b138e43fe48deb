// Generates the ring font, its entries in package.json, and the extension's icon. The output is committed.
import fs from "node:fs";
import svg2ttf from "svg2ttf";
import ttf2woff from "ttf2woff";
import { launchBrowser } from "./lib/browser.mjs";

const STEPS = 20;
const PIXEL = 64;
const EM = 16 * PIXEL;

/** `turn` runs clockwise from the top. In a font, y points up. */
const point = (radius, turn) =>
  [Math.sin, Math.cos].map((axis) => Math.round(EM / 2 + radius * PIXEL * axis(2 * Math.PI * turn))).join(" ");

/** In two halves, because one SVG arc cannot make a full turn. */
const arc = (radius, from, to) =>
  [(from + to) / 2, to]
    .map((turn) => `A${radius * PIXEL} ${radius * PIXEL} 0 0 ${to > from ? 0 : 1} ${point(radius, turn)}`)
    .join("");

/** A disc, less a hole that is narrower along the filled part. */
function ring(filled) {
  const rest = filled < 1 ? `L${point(6, 1)}${arc(6, 1, filled)}` : "";
  const fill = filled > 0 ? `L${point(4, filled)}${arc(4, filled, 0)}` : "";
  return `M${point(7, 0)}${arc(7, 0, 1)}Z M${point(filled < 1 ? 6 : 4, 1)}${rest}${fill}Z`;
}

/** Dashes: there is no figure, which is not the same as 0%. */
function brokenRing() {
  const dash = (from, to) => `M${point(7, from)}${arc(7, from, to)}L${point(5.8, to)}${arc(5.8, to, from)}Z`;
  return Array.from({ length: 8 }, (_, index) => dash((index - 0.28) / 8, (index + 0.28) / 8)).join("");
}

// Markdown drops an icon whose id holds a digit, so the steps are letters.
const glyphs = [
  ...Array.from({ length: STEPS + 1 }, (_, step) => ({
    id: `context-ring-${String.fromCharCode(97 + step)}`,
    description: `A ring that is ${(100 * step) / STEPS}% full`,
    outline: ring(step / STEPS),
  })),
  { id: "context-ring-none", description: "A ring with no figure", outline: brokenRing() },
].map((glyph, index) => ({ ...glyph, code: (0xe000 + index).toString(16).toUpperCase() }));

const font = `<svg xmlns="http://www.w3.org/2000/svg"><defs><font id="context-ring" horiz-adv-x="${EM}">
<font-face font-family="context-ring" units-per-em="${EM}" ascent="${EM}" descent="0"/>
${glyphs.map(({ id, code, outline }) => `<glyph glyph-name="${id}" unicode="&#x${code};" d="${outline}"/>`).join("\n")}
</font></defs></svg>`;
fs.writeFileSync("media/ring.woff", ttf2woff(svg2ttf(font, { ts: 0 }).buffer));

const manifest = JSON.parse(fs.readFileSync("package.json", "utf8"));
manifest.contributes.icons = Object.fromEntries(
  glyphs.map(({ id, description, code }) => [
    id,
    { description, default: { fontPath: "./media/ring.woff", fontCharacter: `\\${code}` } },
  ]),
);
fs.writeFileSync("package.json", `${JSON.stringify(manifest, null, 2)}\n`);

const browser = await launchBrowser();
const page = await browser.newPage({ viewport: { width: 256, height: 256 } });
await page.setContent(`<body style="margin:0">${fs.readFileSync("media/icon.svg", "utf8")}`);
await page.screenshot({ path: "media/icon.png", omitBackground: true });
await browser.close();
