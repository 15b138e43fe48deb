import { type BirpcReturn, createBirpc } from "birpc";
import type { Port } from "./protocol";

export function connect<Remote extends object, Local extends object>(
  port: Port,
  local: Local,
): BirpcReturn<Remote, Local> {
  return createBirpc<Remote, Local>(local, {
    post: (message) => port.postMessage(message),
    on: (listener) => port.on("message", listener),
    // A rescan may take minutes. A worker that stops answering is found by its pings.
    timeout: -1,
  });
}
