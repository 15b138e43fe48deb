import fs from "node:fs/promises";
import { ifMissing } from "./errors";

/** On Linux, a pid names one process only within one boot and one pid namespace. */
export interface PidScope {
  bootId: string | undefined;
  /** The namespace's inode. */
  namespace: number | undefined;
}

/** Both are undefined on other systems. */
export async function ownPidScope(): Promise<PidScope> {
  const [bootId, namespace] = await Promise.all([
    fs.readFile("/proc/sys/kernel/random/boot_id", "utf8").catch(ifMissing),
    fs.stat("/proc/self/ns/pid").catch(ifMissing),
  ]);
  return { bootId: bootId?.trim(), namespace: namespace?.ino };
}
