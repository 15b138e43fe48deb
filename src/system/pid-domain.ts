import os from "node:os";

/** Outside Linux a pid domain is `<platform>:<host name>`, or on macOS the platform alone, which names no machine. */
export function isThisHost(domain: string, platform: NodeJS.Platform): boolean | undefined {
  const [system, host] = domain.toLowerCase().split(":");
  if (system !== platform) return false;
  return host ? host === os.hostname().toLowerCase() : undefined;
}
