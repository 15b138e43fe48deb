import type { Agent } from "./agent";
import { claude } from "./claude";
import { codex } from "./codex";
import { gemini } from "./gemini";
import { opencode } from "./opencode";

export const agents: Agent[] = [claude, codex, gemini, opencode];
