import os from "node:os";
import * as vscode from "vscode";
import { doctorText, shortenHome } from "../model/doctor-text";
import { type DoctorReport, type Finding, ok, trouble } from "../model/problem";
import { duration } from "../model/words";
import type { Backend } from "./backend";
import type { Documents } from "./documents";

function editorFindings({ lastCrash }: Backend): Finding[] {
  const editor = ok(`${vscode.env.appName} ${vscode.version}${vscode.env.remoteName ? ", remote" : ""}.`);
  if (!lastCrash) return [editor];
  const reason = shortenHome(lastCrash.reason.split("\n")[0] ?? "", os.homedir());
  return [
    editor,
    trouble(
      `The indexer stopped ${duration(Date.now() - lastCrash.at)} ago: ${reason}`,
      'Please report it, with the output of "Show log".',
    ),
  ];
}

export async function showDoctor(backend: Backend, documents: Documents, version: string): Promise<void> {
  const report: DoctorReport = backend.store.isRestarting ? { sections: [] } : await backend.calls.doctor();
  const sections = [...report.sections, { title: "Editor", findings: editorFindings(backend) }];
  await vscode.window.showTextDocument(documents.put("Context Ring Doctor.txt", doctorText({ sections }, version)), {
    preview: false,
  });
}
