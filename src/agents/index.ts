import type { Agent } from "./agent";
import { claude } from "./claude";
import { codex } from "./codex";
import { copilot } from "./copilot";
import { gemini } from "./gemini";
import { opencode } from "./opencode";
import { pi } from "./pi";
import { qwen } from "./qwen";

export const agents: Agent[] = [claude, codex, gemini, opencode, copilot, pi, qwen];
