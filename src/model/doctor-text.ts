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

/** Replaces the home folder with `~`, also in the form that it takes in the names of project folders, with dashes for its separators. */
export function shortenHome(text: string, userHome: string): string {
  const words = userHome.split(/[^A-Za-z0-9]/);
  if (words.every((word) => word === "")) return text;
  const [literal, slug] = [userHome.replace(/[\\/]$/, "").replace(/\W/g, "\\$&"), words.join("-")];
  return text.replace(new RegExp(`(?<![A-Za-z0-9])(${literal}|${slug})(?![A-Za-z0-9])`, "gi"), "~");
}
