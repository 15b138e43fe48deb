// Writes context-ring.vsix from the last build.
import { createVSIX } from "@vscode/vsce";

await createVSIX({
  packagePath: "context-ring.vsix",
  dependencies: false,
  allowMissingRepository: true,
  rewriteRelativeLinks: false,
});
