import os from "node:os";
import { overlapText } from "../../../model/change-words";
import { pressureOf } from "../../../model/forecast";
import { folderText } from "../../../model/hosts";
import type { Session } from "../../../model/session";
import { oneLine, plural } from "../../../model/text";
import { costText } from "../../../model/usage-words";
import { figure, stateAndMarks, titleOf } from "../../../model/words";
import { forecastText } from "../../../ui/describe";
import type { Heading } from "../types";

export function headingOf(session: Session, parent: Session | undefined, isEarlier: boolean): Heading {
  const { key, agentName, context, forecast, cwd } = session;
  const compacts = session.live && forecastText(session);
  const facts = [
    stateAndMarks(session),
    agentName,
    session.model,
    plural(session.turns, "turn"),
    session.computedCost && costText(session.computedCost),
    compacts && `compacts ${compacts}`,
    folderText(session, os.homedir()),
  ];
  return {
    key,
    title: titleOf(session),
    facts: facts.flatMap((fact) => (fact ? oneLine(fact) : [])),
    agentName,
    cwd,
    context,
    forecast,
    pressure: session.live && !isEarlier ? pressureOf(session) : null,
    isLive: session.live && !isEarlier,
    outdated: session.overlaps.filter(({ kind }) => kind === "oldCopy" || kind === "oldInstructions").map(overlapText),
    isEarlier,
    parent: parent ? { key: parent.key, title: titleOf(parent) } : null,
    subagents: session.subagents.map((subagent) => ({
      key: subagent.key,
      id: subagent.id,
      title: titleOf(subagent),
      summary: [figure(subagent.context), plural(subagent.turns, "turn")].filter(Boolean).join(" · "),
    })),
  };
}
