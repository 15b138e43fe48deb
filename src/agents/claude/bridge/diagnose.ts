import fs from "node:fs/promises";
import type { SessionReading } from "../../../model/compose";
import { type Finding, note, ok, trouble } from "../../../model/problem";
import { plural } from "../../../model/text";
import { MINUTE } from "../../../model/time";
import { duration } from "../../../model/words";
import { ifMissing } from "../../../system/errors";
import { maxBy } from "../../shared/max-by";
import type { SettingsLayer } from "../settings";
import { MEND_EDITED, mentionsBridge, unwrap } from "./delegate";
import type { Bridge } from "./install";
import type { Report } from "./report";
import type { Reports } from "./reports";

const CONNECT = 'Run "Context Ring: Connect agents" from the Command Palette (in the CLI: connect claude).';

export async function diagnoseBridge(
  sessions: SessionReading[],
  bridge: Bridge,
  reports: Reports,
  layersIn: (cwd: string | null) => Promise<SettingsLayer[]>,
): Promise<Finding[]> {
  const [user] = await layersIn(null);
  const command = user?.statusLine?.command ?? "";
  const installed = unwrap(command);
  if (!installed && mentionsBridge(command)) {
    return [note("The status line bridge has been edited, so it cannot be checked or removed.", `${MEND_EDITED}.`)];
  }
  if (!installed) {
    const text =
      "The status line bridge is not connected. It is optional: it confirms the window, and adds cost and plan limits.";
    return [note(text, CONNECT)];
  }
  if (installed.script !== bridge.script)
    return [trouble(`The status line bridge reports to another state folder: ${installed.script}.`, CONNECT)];
  if (installed.shells === "posix" && bridge.shells !== "posix") {
    const text =
      "The status line bridge's command needs Git Bash. Without it, no report is saved and your own status line is not shown. Connecting again makes it work in PowerShell too.";
    return [trouble(text, CONNECT)];
  }
  for (const script of bridge.scripts) {
    if (!(await fs.stat(script).catch(ifMissing)))
      return [trouble(`The status line bridge has lost its script, ${script}.`, CONNECT)];
  }

  const recent = sessions.filter(({ presence }) => presence.liveness !== "dead");
  const folders = new Set([null, ...recent.map(({ facts }) => facts.cwd)]);
  const layers = new Map((await Promise.all([...folders].map(layersIn))).flat().map((layer) => [layer.file, layer]));
  const received = await Promise.all(
    sessions.map(async (session) => ({ session, report: await reports.of(session.facts.id ?? "") })),
  );
  return [
    ok("The status line bridge is connected."),
    ...[...layers.values()].flatMap(overrides),
    ...delivery(received),
  ];
}

function overrides({ file, disableAllHooks, statusLine }: SettingsLayer): Finding[] {
  if (disableAllHooks)
    return [
      trouble(`${file} sets disableAllHooks, which turns the status line off.`, "Remove that key to get reports."),
    ];
  if (statusLine?.command === undefined || unwrap(statusLine.command)) return [];
  return [
    trouble(
      `${file} overrides the status line, so sessions in that project send no reports.`,
      "Remove its statusLine command.",
    ),
  ];
}

function delivery(received: { session: SessionReading; report: Report | undefined }[]): Finding[] {
  const newest = maxBy(received, ({ report }) => report?.savedAt ?? 0);
  const fix =
    "Reports come only from the terminal UI, after a reply. Send a prompt there; managed settings and --settings can override the bridge.";
  if (!newest?.report) return [note("No status line report has arrived.", fix)];

  const findings = [ok(`The last status line report arrived ${duration(Date.now() - newest.report.savedAt)} ago.`)];
  const silent = received.filter(({ session: { presence, facts }, report }) => {
    const isInTerminal = presence.liveness === "alive" && presence.surface === "terminal";
    return isInTerminal && (facts.lastTurnAt ?? 0) > (report?.savedAt ?? 0) + MINUTE;
  });
  if (silent.length > 0)
    findings.push(note(`The last turn of ${plural(silent.length, "live session")} brought no report.`, fix));

  const { percent, tokens, size, savedAt } = newest.report;
  const followsReply = savedAt >= (newest.session.facts.lastTurnAt ?? Number.POSITIVE_INFINITY);
  const fields = Object.entries({
    context_window_size: size,
    ...(followsReply && { used_percentage: percent, current_usage: tokens }),
  });
  const missing = fields.filter(([, value]) => value === undefined).map(([name]) => `context_window.${name}`);
  if (missing.length > 0) {
    findings.push(
      trouble(
        `The last report lacks ${missing.join(", ")}.`,
        "Update Context Ring. If it is current, the format has moved: please report it.",
      ),
    );
  }
  return findings;
}
