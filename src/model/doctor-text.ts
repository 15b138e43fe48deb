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
