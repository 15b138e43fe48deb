// The code that runs inside an agent, or that it starts. It saves `<pid>.<session>.json`, which `reports.ts` reads.
// It never creates the folder for that, so once the state folder is gone it writes nothing.
import path from "node:path";
import { quote } from "../../../system/shell-quote";

const HEADER = "Written by Context Ring, and removed by its Disconnect. It saves a state and ids, and no text.";

/** The start of a plugin. Node's own modules are all that it imports, since a failed import stops Pi from starting. */
export const pluginHead = (reportsFolder: string): string => `// ${HEADER}
import fs from "node:fs";

function pidDomain() {
  if (process.platform !== "linux") return "";
  const machine = fs.existsSync("/etc/machine-id") ? fs.readFileSync("/etc/machine-id", "utf8").trim() : "";
  return "linux:" + machine + ":" + fs.readlinkSync("/proc/self/ns/pid");
}

function report(session, fields) {
  if (typeof session !== "string" || !/^[\\w-]+$/.test(session)) return;
  const stem = ${JSON.stringify(reportsFolder)} + "/" + process.pid + "." + session;
  fs.writeFileSync(stem + ".draft", JSON.stringify({ ...fields, domain: pidDomain() }), { mode: 0o600 });
  fs.renameSync(stem + ".draft", stem + ".json");
}

// Nothing that goes wrong here may reach the agent.
const quietly = (work) => (...args) => {
  try {
    work(...args);
  } catch {}
};
`;

/** The ids come first in a payload, and a tool's output after them can be large. */
const shellScript = (reportsFolder: string) => `# ${HEADER}
pid=$1 state=$2
payload=$(command -p head -c 4096; command -p cat >/dev/null)
field() {
  value=
  case $payload in *"\\"$1\\":\\""*) value=\${payload#*"\\"$1\\":\\""}; value=\${value%%'"'*} ;; esac
  case $value in *[!0-9A-Za-z_-]*) value= ;; esac
}
field session_id; session=$value
field agent_id; subagent=$value
[ -n "$session" ] || exit 0
stem=${quote(reportsFolder)}/$pid.$session

case $state in
  asked)
    case $payload in
      *'"type":"ask_user"'* | *'"tool_name":"ask_user_question"'*) state=question ;;
      *'"type":"exit_plan_mode"'* | *'"tool_name":"exit_plan_mode"'*) state=plan ;;
      *) state=approval ;;
    esac ;;
  answered)
    # Only the tools of whoever asked can end a wait.
    read -r last <"$stem.json"
    case $last in *'"running"'* | *"\\"subagent\\":\\"$subagent\\""* | '') state=running ;; *) exit 0 ;; esac ;;
esac

domain=
if [ -e /proc/self/ns/pid ]; then
  machine=
  read -r machine </etc/machine-id
  domain=linux:$machine:$(command -p readlink /proc/self/ns/pid)
fi
umask 077
printf '{"state":"%s","subagent":"%s","domain":"%s"}\\n' "$state" "$subagent" "$domain" >"$stem.$$" &&
  command -p mv -f "$stem.$$" "$stem.json"
`;

export const NEEDS_POSIX_SHELL =
  process.platform === "win32" ? "Its hook needs a POSIX shell, so it is not offered on Windows." : undefined;

/** An extension of Gemini CLI or Qwen Code. `events` gives the script's argument for each event. */
export function extensionFiles(
  folder: string,
  reportsFolder: string,
  { manifest, events, timeout }: { manifest: string; events: Record<string, string>; timeout: number },
): Record<string, string> {
  const extension = path.join(folder, "extensions", "context-ring");
  const script = path.join(extension, "report.sh");
  const hooks = Object.entries(events).map(([event, state]) => {
    // Exit code 2, which a shell gives for a missing script, would tell the agent to block or repeat its work.
    const command = `/bin/sh ${quote(script)} $PPID ${state} >/dev/null 2>&1; exit 0`;
    return [event, [{ hooks: [{ name: "context-ring", type: "command", command, timeout }] }]];
  });
  const asJson = (value: object) => `${JSON.stringify(value, null, 2)}\n`;
  // The manifest is last, so that the agent never loads half an extension.
  return {
    [script]: shellScript(reportsFolder),
    [path.join(extension, "hooks", "hooks.json")]: asJson({ hooks: Object.fromEntries(hooks) }),
    [path.join(extension, manifest)]: asJson({ name: "context-ring", version: "1.0.0" }),
  };
}
