// The example `companion`, as its README runs it. SearXNG and the character's model are stand-ins.
import assert from "node:assert/strict";
import { once } from "node:events";
import { cpSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { test } from "node:test";

import { chromium } from "playwright-core";

import { Child } from "../rig/child.ts";
import { defer, type Scope } from "../rig/cleanup.ts";
import { binary, installed } from "../rig/programs.ts";
import { createSandbox } from "../rig/sandbox.ts";
import { claude } from "./clis/claude.ts";
import { builtInSettings, startBuiltInTurn } from "./machine/built-in.ts";
import { sendJson } from "./model/dialect.ts";
import { ScriptedModel } from "./model/scripted-model.ts";
import { ModelServer } from "./model/server.ts";

/** A copy of the example, and the requests that its servers have made. */
async function installCompanion(t: Scope) {
  const searches: Record<string, string>[] = [];
  const chats: string[] = [];
  const services = createServer((request, response) => {
    const { pathname, searchParams } = new URL(request.url ?? "", "http://localhost");
    if (pathname === "/v1/chat/completions") {
      void text(request).then((body) => {
        const message = { role: "assistant", content: `Draft ${chats.push(body)}.` };
        sendJson(response, { choices: [{ message }] });
      });
    } else if (searchParams.get("q") === "forbidden") {
      response.writeHead(403).end();
    } else {
      searches.push(Object.fromEntries(searchParams));
      const found = {
        title: "Gale",
        url: "https://example.com/gale",
        content: "Force 8",
        publishedDate: null,
      };
      sendJson(response, { results: [found] });
    }
  });
  await once(services.listen(0, "127.0.0.1"), "listening");
  defer(t, () => {
    services.close().closeAllConnections();
  });

  const url = `http://127.0.0.1:${(services.address() as AddressInfo).port}`;
  const sandbox = createSandbox(t);
  const filter = (path: string) => !/\/(node_modules|memory)$/.test(path);
  cpSync(installed("examples/companion"), sandbox.cwd, { recursive: true, filter });
  symlinkSync(installed("tests/clients/node_modules"), join(sandbox.cwd, "node_modules"));
  Object.assign(sandbox.env, {
    SEARXNG_URL: `${url}/`,
    CHARACTER_BASE_URL: `${url}/v1`,
    CHARACTER_MODEL: "actor",
  });
  return { sandbox, searches, chats };
}

/** Does what the role-player is told to do, with the id that the hook gave it. */
async function playRole(model: ScriptedModel, input: { message: string; advice?: string }): Promise<string> {
  const id = /The conversation's id is ([\w-]+)/.exec((await model.prompt()).news)?.[1];
  return model.use({ tool: "mcp__character__reply_in_character", input: { conversation_id: id, ...input } });
}

test("the searcher searches the web, the news and the weather", async (t) => {
  const { sandbox, searches } = await installCompanion(t);
  const turn = await startBuiltInTurn(t, sandbox, "Will it rain?", ["--agent", "searcher"]);
  const use = (name: string, input: Record<string, string>) =>
    turn.model.use({ tool: `mcp__search__${name}`, input });
  assert.equal((await turn.model.prompt()).tools.length, 3);
  assert.equal(
    await use("search_web", { query: "rain & format=csv" }),
    "Gale\nhttps://example.com/gale\nForce 8",
  );
  await use("search_news", { query: "风暴" });
  await use("get_weather", { place: "Bergen" });
  assert.deepEqual(searches, [
    { q: "rain & format=csv", categories: "general", format: "json" },
    { q: "风暴", categories: "news", format: "json" },
    { q: "weather in Bergen today", categories: "general", time_range: "day", format: "json" },
  ]);
  await assert.rejects(use("search_web", { query: "forbidden" }), /search\.formats/);
  await turn.finish("A gale.");
});

test("the role-player's character remembers each conversation apart", async (t) => {
  const { sandbox, chats } = await installCompanion(t);
  for (const [session, message] of [
    ["harbour", "Evening."],
    ["hill", "Morning."],
    ["harbour", "Again."],
  ] as const) {
    const turn = await startBuiltInTurn(t, sandbox, message, [
      "--agent",
      "role-player",
      "--session",
      session,
    ]);
    await turn.finish(await playRole(turn.model, { message }));
  }
  assert.match(chats[2] ?? "", /lighthouse.*Evening\..*Draft 1\..*Again\./);
  assert.doesNotMatch(chats[2] ?? "", /Morning/);
});

for (const [agent, tool, instruction] of [
  ["checker", "mcp__search__search_web", /A reply passes if/],
  ["suggester", "mcp__search__search_news", /Suggest three things/],
] as const) {
  test(`the ${agent} has its instructions and its one tool`, async (t) => {
    const { sandbox } = await installCompanion(t);
    const turn = await startBuiltInTurn(t, sandbox, "Lighthouses.", ["--agent", agent]);
    const { body, tools } = await turn.model.prompt();
    assert.match(body, instruction);
    assert.deepEqual(tools, [tool]);
    assert.match(await turn.model.use({ tool, input: { query: "lighthouses" } }), /Gale/);
    await turn.finish("Done.");
  });
}

test("on the chat page, a draft that fails its check is replaced, and the next message follows it", async (t) => {
  const { sandbox, chats } = await installCompanion(t);
  const models = await ModelServer.start(t);
  const model = new ScriptedModel(models, { ...claude, name: "the built-in agent" }, "");
  Object.assign(sandbox.env, builtInSettings(models.url));
  const flags = ["--dir", ".", "--trust", "--pipeline", "reply", "--port", "0"];
  const runtime = new Child(t, sandbox, binary("agent-bridge"), ["runtime", ...flags]);
  void runtime.ended.then(({ stderr }) => {
    models.abandon(new Error(`The runtime has ended:\n${stderr}`));
  });
  let link = "";
  while (!link.includes("#token=")) link = await runtime.readLine();

  const found = await new Child(t, sandbox, "sh", ["-c", "command -v chromium-headless-shell"]).finish();
  const browser = await chromium.launch({ executablePath: found.stdout.trim(), args: ["--disable-gpu"] });
  defer(t, () => browser.close());
  const page = await browser.newPage();
  await page.goto(link.trim());
  async function send(message: string) {
    await page.getByRole("textbox", { name: "Message" }).fill(message);
    await page.getByRole("button", { name: "Send" }).click();
  }

  await send("Is it stormy?");
  await model.say("A gale is due.");
  await model.say(await playRole(model, { message: "Is it stormy?" }));
  assert.match((await model.prompt()).news, /Facts: A gale is due\.\\nReply: Draft 1\./);
  await model.say(`{"passed": false, "advice": "Name the gale."}`);
  assert.match((await model.prompt()).news, /Advice: Name the gale\./);
  await model.say(await playRole(model, { message: "Is it stormy?", advice: "Name the gale." }));
  await model.say(`{"passed": true, "advice": ""}`);
  await model.say(`["Are you afraid?", "Who brings your food?"]`);
  await page.getByRole("listitem").getByText("Who brings your food?", { exact: true }).waitFor();
  const shown = await page.getByRole("log").innerText();
  assert.match(shown, /Draft 2\.\s+You could say:/);
  assert.doesNotMatch(shown, /Draft 1|passed/);

  await send("Are you afraid?");
  await model.say("None.");
  for (const advice of [undefined, "No.", "No."]) {
    await model.say(await playRole(model, { message: "Are you afraid?", advice }));
    await model.say(`{"passed": false, "advice": "No."}`);
  }
  await model.say(`["Good night."]`);
  await page.getByRole("listitem").getByText("Good night.", { exact: true }).waitFor();
  assert.match(await page.getByRole("log").innerText(), /Draft 5\.\s+You could say:/);
  assert.match(chats[2] ?? "", /Is it stormy\?.*Draft 2\..*Are you afraid\?/);
  assert.doesNotMatch(chats[2] ?? "", /Draft 1/);
  assert.doesNotMatch(await page.getByRole("navigation").innerText(), /step-/);
});
