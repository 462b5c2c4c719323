// Gives pi what the other agent CLIs have built in: hooks, a mark for a turn's end, an MCP server for one
// launch, and a question before each command or edit.
import { spawnSync } from "node:child_process";
import { existsSync, lstatSync, realpathSync } from "node:fs";
import { basename, dirname, join, relative, resolve, sep } from "node:path";

import type { ExtensionAPI, ExtensionContext, ToolCallEvent } from "@earendil-works/pi-coding-agent";

interface Launch {
  mode: "ask" | "edit" | "plan";
  server: { name: string; command: string; args: string[] };
  recorder: [string, ...string[]];
}

const HOOK_TIMEOUT_MS = 10_000;
/** As long as the other CLIs wait for a tool. */
const TOOL_TIMEOUT_SECONDS = 300;
/** A longer question would push its options off the screen. */
const QUESTION_LINES = 12;
const QUESTION_CHARS = 1000;
/** Tools that change nothing. */
const READERS = ["read", "grep", "find", "ls", "tool_search"];
const EDITORS = ["edit", "write"];
/** An edit in these could run a command later. */
const GUARDED_FOLDERS = [".git", ".pi"];

export default function bridge(pi: ExtensionAPI): void {
  const { mode, server, recorder } = JSON.parse(process.env.BRIDGE_PI_LAUNCH ?? "") as Launch;
  const { name, ...command } = server;
  const ourTools = `mcp__${name.replaceAll("-", "_")}__`;
  pi.registerMcpServer(name, { ...command, exposure: "direct", timeout: TOOL_TIMEOUT_SECONDS });

  function record(event: { type: string }, { sessionManager }: ExtensionContext, source?: string): void {
    const [program, ...args] = recorder;
    const input = JSON.stringify({
      hook_event_name: event.type,
      session_id: sessionManager.getSessionId(),
      transcript_path: sessionManager.getSessionFile(),
      source,
    });
    spawnSync(program, args, { input, timeout: HOOK_TIMEOUT_MS });
  }

  // Whatever a transcript holds at this point is history.
  pi.on("session_start", (event, context) => {
    record(event, context, "resume");
  });
  pi.on("agent_start", (event, context) => {
    record(event, context);
  });
  // The last message does not show a turn's end: a retry or a queued prompt may follow it.
  pi.on("agent_settled", (event, context) => {
    pi.appendEntry("agent-bridge-turn-end");
    record(event, context);
  });

  // pi shows one dialog at a time, and may run several tools at once.
  let lastAnswer: Promise<unknown> = Promise.resolve();
  pi.on("tool_call", async (call, context) => {
    if (READERS.includes(call.toolName) || call.toolName.startsWith(ourTools)) return undefined;
    if (EDITORS.includes(call.toolName)) {
      if (mode === "plan") return { block: true, reason: "This is plan mode. Propose the change instead." };
      if (mode === "edit" && isInProject(argument(call, "path"), context.cwd)) return undefined;
    }
    const ask = () => context.ui.select(question(call), ["Yes", "No"], { signal: context.signal });
    const answer = lastAnswer.then(ask, ask);
    lastAnswer = answer;
    if ((await answer) === "Yes") return undefined;
    return { block: true, reason: "The user did not allow this.", terminate: true };
  });
}

function question(call: ToolCallEvent): string {
  const isBuiltIn = [...EDITORS, "bash"].includes(call.toolName);
  const subject = argument(call, call.toolName === "bash" ? "command" : "path");
  const shown = isBuiltIn && subject !== undefined ? subject : JSON.stringify(call.input);
  // An escape code could hide a part of the command.
  const plain = shown.replace(/[^\P{Cc}\n\t]/gu, "\uFFFD");
  const start = plain.slice(0, QUESTION_CHARS).split("\n", QUESTION_LINES).join("\n");
  const hidden = plain.length - start.length;
  return `Allow ${call.toolName}?\n${start}${hidden > 0 ? `\n… and ${hidden} more characters` : ""}`;
}

function argument({ input }: ToolCallEvent, name: string): string | undefined {
  const value = (input as Record<string, unknown>)[name];
  return typeof value === "string" ? value : undefined;
}

function isInProject(path: string | undefined, cwd: string): boolean {
  // pi gives these prefixes meanings of its own.
  if (path === undefined || /^(~|@|file:)/.test(path)) return false;
  const real = withoutLinks(resolve(cwd, path));
  if (real === undefined) return false;
  const steps = relative(realpathSync(cwd), real).split(sep);
  return !steps.some((step) => step === ".." || GUARDED_FOLDERS.includes(step));
}

/** The path need not exist. Gives nothing for a link that dangles, which a write would follow. */
function withoutLinks(path: string): string | undefined {
  if (existsSync(path)) return realpathSync(path);
  if (lstatSync(path, { throwIfNoEntry: false })) return undefined;
  const parent = withoutLinks(dirname(path));
  return parent && join(parent, basename(path));
}
