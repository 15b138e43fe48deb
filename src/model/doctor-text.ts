import type { DoctorReport, Finding } from "./problem";

const PREFIX: Record<Finding["level"], string> = { ok: "ok     ", note: "note   ", problem: "PROBLEM" };

export function doctorText({ sections }: DoctorReport, version: string): string {
  const lines = sections.flatMap(({ title, findings }) => [
    "",
    title,
    ...findings.flatMap((finding) => [
      `  ${PREFIX[finding.level]}  ${finding.text}`,
      ...("fix" in finding ? [`           → ${finding.fix}`] : []),
    ]),
  ]);
  return [
    `Context Ring ${version} on ${process.platform} ${process.arch}, Node ${process.versions.node}`,
    ...lines,
    "",
  ].join("\n");
}

/** Replaces the home folder with `~`, only where a path begins with it: elsewhere the path could no longer be found. */
export function shortenHome(text: string, userHome: string): string {
  const home = userHome.replace(/[\\/]$/, "").replace(/\W/g, "\\$&");
  return home === "" ? text : text.replace(new RegExp(`(?<![\\w./\\\\-])${home}(?![\\w-]|\\.\\w)`, "gi"), "~");
}
