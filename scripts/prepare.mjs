// npm runs this before it packs or installs the package from source, often with no dependencies installed.
await import("./setup.mjs");
await import("./build.mjs");
