// npm runs this before it packs or installs the package from source.
await import("./build.mjs");
