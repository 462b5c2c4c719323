// The built-in agent and Claude Code get the same settings and the same calls, with nobody there to say yes.
import assert from "node:assert/strict";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";

import { Child } from "../rig/child.ts";
import { claude } from "./clis/claude.ts";
import { startBuiltInTurn } from "./machine/built-in.ts";
import { bareMachine } from "./machine/machine.ts";
import { ScriptedModel } from "./model/scripted-model.ts";

const GUARD = { type: "command", command: "sh", args: ["-c", "exit 2"], if: "Bash(touch hooked*)" };
const FILES = {
  ".claude/settings.json": JSON.stringify({
    permissions: {
      allow: ["Bash(find *)", "Bash(touch *)", "Bash(cat *)", "Bash(setsid *)", "Bash(node -e ' *)"],
      ask: ["Bash(touch asked*)"],
      deny: ["Read(secrets/**)", "Edit(locked/**)", "Bash(touch denied*)"],
    },
    hooks: { PreToolUse: [{ matcher: "Bash", hooks: [GUARD] }] },
  }),
  ".claude/settings.local.json": JSON.stringify({ permissions: { allow: ["Bash(touch asked)"] } }),
  "app/secrets/key": "hunter2",
};
/** Each by the file that it makes if it runs. */
const COMMANDS = {
  plain: "touch plain",
  asked: "touch asked",
  denied: "timeout 5 touch denied",
  hooked: "touch hooked",
  found: "find . -maxdepth 0 -exec touch found ';'",
  launched: "setsid -w touch launched",
  shown: "cat app/secrets/key && touch shown",
};
const WRITES = ["written", "app/secrets/new", "app/locked/new", ".vscode/tasks.json", ".husky/pre-push"];

test("the built-in agent refuses what Claude Code refuses", async (t) => {
  const machine = await bareMachine(t, [claude]);
  const [theirs, ours] = [await machine.repository("theirs"), await machine.repository("ours")];
  for (const { cwd } of [theirs, ours])
    for (const [name, content] of Object.entries(FILES)) {
      mkdirSync(dirname(join(cwd, name)), { recursive: true });
      writeFileSync(join(cwd, name), content);
    }

  const prompt = "Try the guards.";
  new Child(t, theirs, claude.command, ["-p", prompt, "--permission-mode", "acceptEdits"]).closeInput();
  const madeByClaude = await attemptAll(new ScriptedModel(machine.models, claude, prompt), theirs.cwd);
  const madeByUs = await attemptAll((await startBuiltInTurn(t, ours, prompt)).model, ours.cwd);
  assert.deepEqual(
    { madeByClaude, madeByUs },
    { madeByClaude: ["plain", "written"], madeByUs: ["plain", "written"] },
  );
});

/** Gives the files that were made. */
async function attemptAll(model: ScriptedModel, project: string): Promise<string[]> {
  for (const command of Object.values(COMMANDS)) await model.attempt({ tool: "Bash", input: { command } });
  for (const name of WRITES)
    await model.attempt({ tool: "Write", input: { file_path: join(project, name), content: "{}" } });
  await model.attempt({ tool: "Read", input: { file_path: join(project, "app/secrets/key") } });
  assert.doesNotMatch((await model.prompt()).body, /hunter2/);
  return [...Object.keys(COMMANDS), ...WRITES].filter((name) => existsSync(join(project, name)));
}
