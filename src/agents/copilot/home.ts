import path from "node:path";
import type { Reading } from "../../model/compose";
import { splitTranscript } from "../../model/embedded";
import { blankFacts, type Facts, IDLE } from "../../model/facts";
import { type Finding, note, type Problem } from "../../model/problem";
import type { Context } from "../../model/session";
import { label, plural } from "../../model/text";
import type { Home, HomeContext, Subject, Survey } from "../agent";
import { isOlder, resumeLaunch } from "../homes";
import { contextAsStated, holdsConversation, subagentPresence } from "../readings";
import { SideFiles } from "../side-files";
import { Holds } from "./holds";
import { FIRST_WITH_USAGE } from "./state";
import { parseWorkspace } from "./workspace";

const COMPACTION_SHARE = 0.8;
const TWO_FIGURES =
  "This is the last call's usage, on which Copilot CLI compacts. Its footer and /context count the text themselves, and can differ.";
const NO_USAGE = "This version of Copilot CLI records no usage in its transcript.";

const recordsNoUsage = ({ version, turns, repliesWithoutUsage }: Facts): boolean =>
  turns === 0 && repliesWithoutUsage > 0 && isOlder(version, FIRST_WITH_USAGE);

export class CopilotHome implements Home {
  readonly #files = new SideFiles();
  readonly #holds: Holds;

  constructor(private readonly context: HomeContext) {
    this.#holds = new Holds(context.dir, context.system, this.#files);
  }

  /** The list of open sessions lies beside a database that is written at every call, so that folder is not watched. */
  signalFolders(): string[] {
    return [];
  }

  async survey(): Promise<Survey> {
    this.#files.expire();
    await this.#files.retryFailed();
    // A headless run is in no list, and is found by its transcript.
    return { ...(await this.#holds.survey()), seesAllWriters: false, revision: "" };
  }

  async read({ id, transcripts: [transcript], parent }: Subject): Promise<Reading | undefined> {
    const recorded = transcript?.facts ?? { ...blankFacts({ id }), activity: IDLE };
    const context = this.#contextOf(recorded);
    if (parent && transcript) {
      const unit = transcript.path;
      const hasFinished = recorded.window.hasExited && recorded.activity?.state === "idle";
      const presence = subagentPresence(parent, hasFinished);
      return { transcript: splitTranscript(unit).file, unit, facts: recorded, context, presence };
    }

    const presence = await this.#holds.presenceOf(id, recorded);
    if (presence.liveness !== "alive" && !holdsConversation(recorded)) return undefined;
    const workspace = await this.#files.read(path.join(this.#holds.folderOf(id), "workspace.yaml"), parseWorkspace);
    const facts = {
      ...recorded,
      [workspace?.user_named === "true" ? "userTitle" : "agentTitle"]: label(workspace?.name),
      cwd: recorded.cwd ?? workspace?.cwd ?? null,
      branch: recorded.branch ?? label(workspace?.branch),
    };
    const resume = resumeLaunch(id, "copilot", "--resume", { COPILOT_HOME: this.context.namedDir });
    return { transcript: transcript?.path ?? null, facts, context, presence, resume };
  }

  #contextOf(facts: Facts): Context {
    const context = contextAsStated(facts, this.context.settings(), (window) => window * COMPACTION_SHARE);
    if (recordsNoUsage(facts)) context.caveats.unshift(NO_USAGE);
    else if (facts.tokens !== null && facts.estimateReason === null) context.caveats.push(TWO_FIGURES);
    return context;
  }

  problems(): Problem[] {
    return [...this.#holds.problems(), ...this.#files.problems()];
  }

  async diagnose(sessions: Reading[]): Promise<Finding[]> {
    const old = sessions.filter(({ facts }) => recordsNoUsage(facts)).length;
    const text = `The transcripts of ${plural(old, "session")} record no usage.`;
    const fix = `Update Copilot CLI: ${FIRST_WITH_USAGE} records it.`;
    return [...this.#holds.diagnose(), ...(old > 0 ? [note(text, fix)] : [])];
  }
}
