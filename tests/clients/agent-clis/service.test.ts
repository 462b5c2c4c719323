// The README's first screen: `up`, `project add` and one sentence, with a reboot in the middle of a run.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { z } from "zod";

import { Child } from "../rig/child.ts";
import { until } from "../rig/deadline.ts";
import { binary } from "../rig/programs.ts";
import { parseReply, Task } from "../rig/replies.ts";
import { claude } from "./clis/claude.ts";
import { codex } from "./clis/codex.ts";
import { openConversation } from "./machine/conversation.ts";
import { upMachine } from "./machine/machine.ts";
import { killTrees } from "./machine/processes.ts";
import { ScriptedModel } from "./model/scripted-model.ts";

const Status = z.object({ service: z.object({ pid: z.number() }) });
const PACKAGE = { name: "backend", scripts: { test: "test -s orders.js" } };
const LOCK = { name: "backend", lockfileVersion: 3, packages: { "": { name: "backend" } } };

test("a project takes work with nobody there, and a run outlasts a reboot", async (t) => {
  const machine = await upMachine(t, [claude]);
  const { models, operator } = machine;
  const backend = await machine.repository("backend");
  const bridge = (...args: string[]) => machine.run(backend, "agent-bridge", ...args);
  writeFileSync(join(backend.cwd, "package.json"), JSON.stringify(PACKAGE));
  writeFileSync(join(backend.cwd, "package-lock.json"), JSON.stringify(LOCK));
  await machine.run(backend, "git", "add", ".");
  await machine.run(backend, "git", "commit", "--message=Add a package");
  assert.match(await bridge("project", "add", "--yes"), /setup = "npm ci"\n +check = "npm test"/);
  assert.match(await bridge("doctor"), /ok +The service can run `claude`/);

  const conversation = await openConversation(machine, claude, "web");
  async function delegate(title: string) {
    const { id } = await conversation.model.call("task_delegate", { title, to_project: "backend" }, Task);
    const marker = `worker, and task ${id} is yours`;
    const model = new ScriptedModel(models, claude, marker);
    await model.callForText("task_get", { task_id: id });
    return { id, marker, model };
  }
  async function finish(model: ScriptedModel, id: string) {
    await model.call("task_update", { task_id: id, status: "DONE", result: "Added." }, Task);
    await model.say("Goodbye.");
    assert.equal((await operator.settled(id)).status, "DONE");
    assert.match(await bridge("status"), new RegExp(`, checked\\n.*agent-bridge merge ${id}`));
    await bridge("merge", id);
  }

  const first = await delegate("Add GET /orders");
  await first.model.use(claude.writeFile("orders.js", "orders"));
  await finish(first.model, first.id);
  assert.equal(await machine.run(backend, "git", "show", "main:orders.js"), "orders\n");

  const second = await delegate("Add GET /invoices");
  await second.model.use(claude.writeFile("invoices.js", "invoices"));
  const held = await until("the next request", () => models.find(second.marker));
  await killTrees([parseReply(Status, await bridge("status", "--json")).service.pid]);
  await until("the run to end", () => models.find(second.marker) !== held);
  const bare = { ...backend, cwd: "/", env: { HOME: backend.home, PATH: "/usr/bin:/bin" } };
  new Child(t, bare, binary("agent-bridge"), ["up", "--foreground"]);

  const resumed = new ScriptedModel(models, claude, second.marker);
  assert.match((await resumed.prompt()).body, /invoices\.js.*was interrupted/s);
  await finish(resumed, second.id);
  assert.equal(readFileSync(join(backend.cwd, "invoices.js"), "utf8"), "invoices\n");
  assert.equal((await operator.task(second.id)).attempt, 1);
});

test("`status` names the CLIs that are signed out, and none that has a key", async (t) => {
  const machine = await upMachine(t, [claude, codex]);
  const api = await machine.repository("api");
  await machine.run(api, "agent-bridge", "project", "add", "--yes");
  assert.doesNotMatch(await machine.run(api, "agent-bridge", "status"), /signed out/);

  writeFileSync(join(api.home, ".codex/config.toml"), "");
  const env = Object.entries(api.env).filter(([name]) => name !== "ANTHROPIC_API_KEY");
  await machine.run({ ...api, env: Object.fromEntries(env) }, "agent-bridge", "up", "--yes");
  await until("both to be named", async () =>
    /`claude auth login`.*`codex login`/s.test(await machine.run(api, "agent-bridge", "status")),
  );
});
