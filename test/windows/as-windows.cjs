// Preloaded, it makes the CLI write the command for Windows around paths that this system's PowerShell can open.
Object.defineProperty(process, "platform", { value: "win32" });
