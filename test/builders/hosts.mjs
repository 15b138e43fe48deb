// Other hosts on this machine: a real sshd on loopback, and a container that is a pid namespace of its own.
// Each has a scratch home, and a link that can be frozen, cut and restored.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import path from "node:path";
import { write } from "./files.mjs";
import { startTicks } from "./processes.mjs";

const PATH = `${path.dirname(process.execPath)}:/usr/bin:/bin`;

export function makeKey(file) {
  for (const old of [file, `${file}.pub`]) fs.rmSync(old, { force: true });
  execFileSync("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-C", "test", "-f", file]);
  return fs.readFileSync(`${file}.pub`, "utf8");
}

/** `ssh` finds its config by the account and not by HOME, so this one is told where the scratch home's is. */
export function sshProgramIn(localHome) {
  const bin = path.join(localHome, "ssh-bin");
  write(path.join(bin, "ssh"), `#!/bin/sh\nexec /usr/bin/ssh -F '${localHome}/.ssh/config' "$@"\n`);
  fs.chmodSync(path.join(bin, "ssh"), 0o755);
  return bin;
}

/** It starts an sshd for each connection, as inetd does, and so stands where the network would. */
export class SshHost {
  /** In both directions, as they went over the network. */
  bytes = 0;
  logins = 0;
  #connections = new Set();
  #state = "up";
  #server = net.createServer({ noDelay: true }, (socket) => this.#accept(socket));

  /** Adds the host to the SSH config of `localHome`. */
  constructor(name, localHome, home, variables = {}) {
    Object.assign(this, { name, localHome, home, variables, setting: { ssh: name } });
    this.keys = path.join(localHome, ".ssh", name);
  }

  async start() {
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
    const { name, keys } = this;
    fs.mkdirSync(keys, { recursive: true });
    write(`${keys}/known`, `${name} ${makeKey(`${keys}/host`)}`);
    write(`${keys}/authorized`, makeKey(`${keys}/client`));
    const lines = [
      `Host ${name}`,
      "HostName 127.0.0.1",
      `Port ${this.#server.address().port}`,
      `HostKeyAlias ${name}`,
      `IdentityFile ${keys}/client`,
      "IdentityAgent none",
      `UserKnownHostsFile ${keys}/known`,
      "GlobalKnownHostsFile none",
    ];
    fs.appendFileSync(path.join(this.localHome, ".ssh", "config"), `${lines.join("\n  ")}\n`);
    return this.onLogin("");
  }

  /** Stands for the start-up files of the login shell. */
  onLogin(script) {
    write(`${this.keys}/login`, script);
    return this;
  }

  /** Nothing gets through, and neither side is told. */
  freeze() {
    this.#state = "frozen";
    for (const { socket, server } of this.#connections) {
      socket.unpipe();
      server.stdout.unpipe();
    }
  }

  cut() {
    this.#state = "cut";
    for (const { socket } of this.#connections) socket.destroy();
  }

  restore() {
    this.cut();
    this.#state = "up";
  }

  async end() {
    const ended = [...this.#connections].map(({ server }) => once(server, "exit"));
    this.cut();
    this.#server.close();
    await Promise.all(ended);
  }

  #accept(socket) {
    if (this.#state !== "up") return socket.destroy();
    this.logins++;
    const variables = Object.entries({ HOME: this.home, PATH, LANG: "C.UTF-8", ...this.variables });
    const options = [
      `AuthorizedKeysFile=${this.keys}/authorized`,
      `SetEnv=${variables.map(([name, value]) => `${name}=${value}`).join(" ")}`,
      `ForceCommand=cd; . ${this.keys}/login; eval "exec $SSH_ORIGINAL_COMMAND"`,
      "StrictModes=no",
      "PermitUserRC=no",
      "PasswordAuthentication=no",
      "KbdInteractiveAuthentication=no",
    ].flatMap((option) => ["-o", option]);
    const sshd = ["/usr/sbin/sshd", "-ie", "-f", "/dev/null", "-h", `${this.keys}/host`, ...options];
    // As root, sshd needs a folder in /run. It gets a /run of its own.
    const asRoot = ["unshare", "-m", "sh", "-c", 'mount -t tmpfs none /run && mkdir /run/sshd && exec "$@"', "sh"];
    const [program, ...args] = process.getuid() === 0 ? [...asRoot, ...sshd] : sshd;
    const server = spawn(program, args, { env: { PATH }, stdio: ["pipe", "pipe", "ignore"] });
    const connection = { socket, server };
    this.#connections.add(connection);
    server.on("exit", () => this.#connections.delete(connection));
    for (const stream of [socket, server.stdout]) stream.on("data", ({ length }) => (this.bytes += length));
    for (const stream of [socket, server.stdin]) stream.on("error", () => socket.destroy());
    socket.on("close", () => [server.stdin.destroy(), server.stdout.destroy()]);
    socket.pipe(server.stdin);
    server.stdout.pipe(socket);
  }
}

const childOf = (pid) => Number(fs.readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8"));

/** As with `docker exec -i`, its command runs a program among pids that mean something else outside. */
export class Container {
  constructor(home) {
    this.home = home;
  }

  async start() {
    const namespaces = ["--map-root-user", "--pid", "--mount-proc", "--kill-child"];
    this.outer = spawn("unshare", [...namespaces, "sh", "-c", "echo ready; read line"], { stdio: "pipe" });
    await once(this.outer.stdout, "data");
    const enter = ["nsenter", "-t", `${childOf(this.outer.pid)}`, "-U", "--preserve-credentials", "-p", "-m"];
    this.enter = [...enter, "env", "-i", `HOME=${this.home}`, `PATH=${PATH}`];
    // The shell stays between nsenter and the link, since nsenter stops when its own child does.
    const login = `cd; [ -e is-cut ] && echo "No such container" >&2 && exit 1
      sh -c 'echo $$ >link.pid; exec "$@"' sh "$@"; exit`;
    this.setting = { command: [...this.enter, "sh", "-c", login, "sh"] };
    return this;
  }

  run(...words) {
    return execFileSync(this.enter[0], [...this.enter.slice(1), ...words], { encoding: "utf8" });
  }

  /** Starts a process inside, and has a Claude Code session point to it. */
  async runSession(session) {
    const outer = spawn(this.enter[0], [...this.enter.slice(1), "sh", "-c", "echo $$; exec cat"]);
    const [pid] = await once(outer.stdout, "data");
    return session.point(Number(pid), { procStart: startTicks(childOf(outer.pid)) });
  }

  freeze() {
    this.#signalLink("STOP");
  }

  cut() {
    write(path.join(this.home, "is-cut"), "");
    this.#signalLink("KILL");
  }

  restore() {
    this.#signalLink("KILL");
    fs.rmSync(path.join(this.home, "is-cut"), { force: true });
  }

  /** Every process inside ends with the first. */
  async end() {
    if (!this.outer.stdin.writable) return;
    this.outer.stdin.end();
    await once(this.outer, "exit");
  }

  #signalLink(signal) {
    this.run("sh", "-c", `kill -${signal} "$(cat ~/link.pid)" 2>/dev/null; true`);
  }
}
