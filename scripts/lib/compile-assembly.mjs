// Compiles assembly/project.ts into a module that git ignores. Bundles and tests import it like any other source.
import { createHash } from "node:crypto";
import fs from "node:fs";

const [SOURCE, MODULE] = ["assembly/project.ts", "src/transcripts/projection-code.js"];
const FLAGS = "-O3 --enable simd --runtime stub --noAssert --use abort=".split(" ");

export async function compileAssembly() {
  const { assemblyscript } = JSON.parse(fs.readFileSync("package.json", "utf8")).devDependencies;
  const sources = fs.readdirSync("assembly").map((name) => fs.readFileSync(`assembly/${name}`, "utf8"));
  const digest = createHash("sha1").update(`${assemblyscript} ${FLAGS} ${sources}`).digest("hex");
  const heading = `// Compiled from ${SOURCE} (${digest}).\n`;
  // The compiler takes longer than all the rest of a build.
  if (fs.existsSync(MODULE) && fs.readFileSync(MODULE, "utf8").startsWith(heading)) return;

  const { main } = await import("assemblyscript/asc");
  const writeFile = (_name, code) =>
    fs.writeFileSync(MODULE, `${heading}export default "${Buffer.from(code).toString("base64")}";\n`);
  const { error } = await main([SOURCE, "--outFile", "project.wasm", ...FLAGS], { writeFile, stderr: process.stderr });
  if (error) throw error;
}
