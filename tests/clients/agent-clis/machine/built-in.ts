// The built-in agent for the length of one prompt, speaking Anthropic's format to the scripted model.
import assert from "node:assert/strict";

import { Child } from "../../rig/child.ts";
import type { Scope } from "../../rig/cleanup.ts";
import { binary } from "../../rig/programs.ts";
import type { Sandbox } from "../../rig/sandbox.ts";
import { claude } from "../clis/claude.ts";
import { DUMMY_KEY } from "../clis/cli.ts";
import { ScriptedModel } from "../model/scripted-model.ts";
import { ModelServer } from "../model/server.ts";
import { assertLoopbackOnly } from "./namespace.ts";

export interface BuiltInTurn {
  /** The model of the agent and of its subagents. */
  model: ScriptedModel;
  /** Has the model end with `text`, and expects the agent to pass that on and exit cleanly. */
  finish(text: string): Promise<void>;
}

export function builtInSettings(modelUrl: string): Record<string, string> {
  return {
    AGENT_PROVIDER: "anthropic",
    AGENT_MODEL: "scripted",
    AGENT_BASE_URL: modelUrl,
    AGENT_API_KEY: DUMMY_KEY,
  };
}

/** Trusts the sandbox's working folder as the project. Every call that would need approval is denied. */
export async function startBuiltInTurn(
  t: Scope,
  sandbox: Sandbox,
  prompt: string,
  flags: string[] = [],
): Promise<BuiltInTurn> {
  assertLoopbackOnly();
  const models = await ModelServer.start(t);
  const place = { ...sandbox, env: { ...sandbox.env, ...builtInSettings(models.url) } };
  const child = new Child(t, place, binary("agent-bridge"), [
    "chat",
    "--dir",
    ".",
    "--trust",
    "-p",
    prompt,
    ...flags,
  ]);
  child.closeInput();
  void child.ended.then(({ stdout, stderr }) => {
    models.abandon(new Error(`The agent has ended:\n${stdout}${stderr}`));
  });
  const model = new ScriptedModel(models, { ...claude, name: "the built-in agent" }, "");

  return {
    model,
    async finish(text) {
      await model.say(text);
      const { code, stdout, stderr } = await child.finish();
      assert.equal(code, 0, stderr);
      assert.ok(stdout.endsWith(`[final] ${text}\n`), stdout);
    },
  };
}
