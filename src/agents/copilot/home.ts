import path from "node:path";
import type { SessionReading } from "../../model/compose";
import { splitTranscript } from "../../model/embedded";
import { blankFacts, type Facts, IDLE } from "../../model/facts";
import { type Finding, note, type Problem } from "../../model/problem";
import type { Context } from "../../model/session";
import { label, plural } from "../../model/text";
import { unreadable } from "../../system/errors";
import type { Home, HomeContext, SessionFiles, Writers } from "../agent";
import { holdsConversation } from "../shared/holds-conversation";
import { resumeLaunch } from "../shared/resume";
import { SideFiles } from "../shared/side-files";
import { contextAsStated } from "../shared/stated-window";
import { subagentPresence } from "../shared/subagent-presence";
import { isOlder } from "../shared/versions";
import { SessionLocks } from "./session-locks";
import { FIRST_WITH_USAGE } from "./state";
import { storedCalls, storeIn } from "./store";
import { parseWorkspace } from "./workspace";

const COMPACTION_SHARE = 0.8;
const TWO_FIGURES =
  "This is the last call's usage, on which Copilot CLI compacts. Its footer and /context count the text themselves, and can differ.";
const NO_USAGE = "This version of Copilot CLI records no usage in its transcript, and its store gave none.";
const UPDATE = `Update Copilot CLI: ${FIRST_WITH_USAGE} records usage in its transcripts.`;

const lacksStoredUsage = ({ version, repliesWithoutUsage }: Facts): boolean =>
  repliesWithoutUsage > 0 && isOlder(version, FIRST_WITH_USAGE);

interface StoreFailure {
  /** Whose calls could not be read. Damage to the store can spare other sessions'. */
  sessionId: string;
  problem: Problem;
}

export class CopilotHome implements Home {
  readonly #files = new SideFiles();
  readonly #locks: SessionLocks;
  #storeFailure: StoreFailure | undefined;

  constructor(private readonly context: HomeContext) {
    this.#locks = new SessionLocks(context.dir, context.system, this.#files);
  }

  /** The list of open sessions lies beside a database that is written at every call, so that folder is not watched. */
  livenessFolders(): string[] {
    return [];
  }

  async findWriters(): Promise<Writers> {
    this.#files.expire();
    await this.#files.retryFailed();
    if (this.#storeFailure) this.#storeFailure = await this.#failureOfStore(this.#storeFailure.sessionId);
    // A headless run is in no list, and is found by its transcript.
    return { ...(await this.#locks.refresh()), seesAllWriters: false, revision: "" };
  }

  async read({ id, transcripts: [transcript], parent }: SessionFiles): Promise<SessionReading | undefined> {
    const recorded = transcript?.facts ?? { ...blankFacts({ id }), activity: IDLE };
    const context = this.#contextOf(recorded);
    if (parent && transcript) {
      const unit = transcript.path;
      const hasFinished = recorded.window.hasExited && recorded.activity?.state === "idle";
      const presence = subagentPresence(parent, hasFinished);
      return { transcript: splitTranscript(unit).file, unit, facts: recorded, context, presence };
    }

    const presence = await this.#locks.presenceOf(id, recorded);
    if (presence.liveness !== "alive" && !holdsConversation(recorded)) return undefined;
    if (lacksStoredUsage(recorded) && !this.#storeFailure) {
      const failure = await this.#failureOfStore(id);
      this.#storeFailure ??= failure;
    }
    const workspace = await this.#files.read(path.join(this.#locks.folderOf(id), "workspace.yaml"), parseWorkspace);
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
    if (lacksStoredUsage(facts)) context.caveats.unshift(NO_USAGE);
    else if (facts.tokens !== null && facts.estimateReason === null) context.caveats.push(TWO_FIGURES);
    return context;
  }

  /** It loads SQLite, so it is done only for a session whose figure is missing. */
  async #failureOfStore(sessionId: string): Promise<StoreFailure | undefined> {
    const { dir } = this.context;
    return storedCalls(dir, sessionId, 0).then(
      () => undefined,
      (error) => ({ sessionId, problem: { ...unreadable(storeIn(dir), error), fix: UPDATE } }),
    );
  }

  problems(): Problem[] {
    return [
      ...this.#locks.problems(),
      ...this.#files.problems(),
      ...(this.#storeFailure ? [this.#storeFailure.problem] : []),
    ];
  }

  async diagnose(sessions: SessionReading[]): Promise<Finding[]> {
    const old = sessions.filter(({ facts }) => lacksStoredUsage(facts)).length;
    if (old === 0) return this.#locks.diagnose();
    const problem = this.#storeFailure?.problem;
    const cause = problem ? ` ${problem.path}: ${problem.message}` : "";
    const text = `Neither the transcript nor the store gives each call's usage for ${plural(old, "session")}.${cause}`;
    return [...this.#locks.diagnose(), note(text, UPDATE)];
  }
}
