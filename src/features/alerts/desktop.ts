// Each system's own programs for a notification and a sound. Text reaches them as data, and never as part of a script.
import { randomUUID } from "node:crypto";
import path from "node:path";
import which from "which";
import type { Run } from "./run";

export type TakeBack = () => Promise<unknown>;

export interface Desktop {
  /** Gives nothing where a notification cannot be taken back. */
  notify(title: string, body: string): Promise<TakeBack | undefined>;
  playSound(): Promise<unknown>;
}

const SERVICE = "org.freedesktop.Notifications";
const SOUND = "message-new-instant";
const SOUND_FILE = `/usr/share/sounds/freedesktop/stereo/${SOUND}.oga`;
const PLAYERS = { "canberra-gtk-play": `--id=${SOUND}`, "pw-play": SOUND_FILE, paplay: SOUND_FILE };

const asMarkup = (text: string) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
const asVariant = (text: string) => `"${text.replace(/["\\]/g, "\\$&")}"`;

/** `notify-send` cannot close a notification, and before version 0.8 does not tell its id. */
function linux(run: Run): Desktop {
  const target = ["--session", "--dest", SERVICE, "--object-path", "/org/freedesktop/Notifications"];
  const call = (method: string, ...args: string[]) =>
    run(["gdbus", "call", ...target, "--method", `${SERVICE}.${method}`, ...args]);
  return {
    async notify(title, body) {
      const [replaces, icon, actions, hints, neverExpires] = ["uint32 0", '""', "@as []", "@a{sv} {}", "0"];
      const texts = [title, asMarkup(body)].map(asVariant);
      const reply = await call("Notify", '"Context Ring"', replaces, icon, ...texts, actions, hints, neverExpires);
      const [id] = /uint32 \d+/.exec(reply) ?? [];
      // Some services answer with an error if the user has closed it already.
      return id ? () => call("CloseNotification", id).catch(() => {}) : undefined;
    },
    async playSound() {
      for (const [player, sound] of Object.entries(PLAYERS))
        if (await which(player, { nothrow: true })) return run([player, sound]);
      throw new Error(`none of ${Object.keys(PLAYERS).join(", ")} was found`);
    },
  };
}

function macos(run: Run): Desktop {
  const script = ["on run argv", "display notification (item 2 of argv) with title (item 1 of argv)", "end run"];
  return {
    async notify(title, body) {
      await run(["/usr/bin/osascript", ...script.flatMap((line) => ["-e", line]), "--", title, body]);
      return undefined;
    },
    playSound: () => run(["/usr/bin/afplay", "/System/Library/Sounds/Glass.aiff"]),
  };
}

/** A toast must come from an app that Windows knows, so it is PowerShell's. */
const TOASTS = String.raw`$ErrorActionPreference = 'Stop'
$manager = [Windows.UI.Notifications.ToastNotificationManager, Windows.UI.Notifications, ContentType = WindowsRuntime]
$app = '{1AC14E77-02E7-4E5D-B744-2EB1AE5198B7}\WindowsPowerShell\v1.0\powershell.exe'`;
const SHOW_TOAST = `${TOASTS}
$null = [Windows.Data.Xml.Dom.XmlDocument, Windows.Data.Xml.Dom.XmlDocument, ContentType = WindowsRuntime]
$xml = New-Object Windows.Data.Xml.Dom.XmlDocument
$xml.LoadXml($env:ALERT_XML)
$toast = [Windows.UI.Notifications.ToastNotification]::new($xml)
$toast.Tag = $env:ALERT_TAG
$toast.Group = 'context-ring'
$manager::CreateToastNotifier($app).Show($toast)`;
const REMOVE_TOAST = `${TOASTS}
$manager::History.Remove($env:ALERT_TAG, 'context-ring', $app)`;
const PLAY = "(New-Object Media.SoundPlayer (Join-Path $env:SystemRoot 'Media/notify.wav')).PlaySync()";

function windows(run: Run): Desktop {
  const program = path.win32.join(
    process.env["SystemRoot"] ?? "C:\\Windows",
    "System32/WindowsPowerShell/v1.0/powershell.exe",
  );
  const powerShell = (script: string, env: Record<string, string> = {}) =>
    run([program, "-NoProfile", "-NonInteractive", "-Command", script.replaceAll("\n", "; ")], { env });
  return {
    async notify(title, body) {
      const texts = [title, body].map((text) => `<text>${asMarkup(text)}</text>`).join("");
      const xml = `<toast><visual><binding template="ToastGeneric">${texts}</binding></visual><audio silent="true"/></toast>`;
      const tag = randomUUID().slice(0, 8);
      await powerShell(SHOW_TOAST, { ALERT_XML: xml, ALERT_TAG: tag });
      return () => powerShell(REMOVE_TOAST, { ALERT_TAG: tag });
    },
    playSound: () => powerShell(PLAY),
  };
}

/** Undefined over SSH, where the desktop is not the user's, and on a Linux that has none. */
export function desktopOf(
  platform: NodeJS.Platform,
  variables: Record<string, string | undefined>,
  run: Run,
): Desktop | undefined {
  if (variables["SSH_CONNECTION"]) return undefined;
  if (platform === "darwin") return macos(run);
  if (platform === "win32") return windows(run);
  return ["DBUS_SESSION_BUS_ADDRESS", "DISPLAY", "WAYLAND_DISPLAY"].some((name) => variables[name])
    ? linux(run)
    : undefined;
}
