// What a chat gets from a gateway that has no window: refusals, the services' faults, and the hub's agents.
import assert from "node:assert/strict";
import { suite, test } from "node:test";

import { until } from "../rig/deadline.ts";
import { startFeishu } from "./feishu.ts";
import { ADA, startBot } from "./gateway.ts";
import { startTelegram } from "./telegram.ts";

const STRANGER = "666";
const SERVICES = [
  { name: "Telegram", start: startTelegram, secret: "TELEGRAM_BOT_TOKEN" },
  { name: "Feishu", start: startFeishu, secret: "FEISHU_APP_SECRET" },
];
const REFUSED: [said: string, answer: RegExp][] = [
  ["#new emacs", /^Unknown provider: .*claude.*codex/],
  ["#new claude ..", /is outside GATEWAY_ROOTS/],
  ["#new", /^Write it as: #new PROVIDER/],
  ["hello", /^This chat has no window\. #new claude/],
  ["#delegate errand", /^Write it as: #delegate AGENT TEXT$/],
  ["#delegate nobody hello", /^There is no agent "nobody"/],
  ["#answer yes", /^No question is waiting/],
  ["#cancel", /^This chat has no open task/],
];

suite("a chat with no window", { concurrency: true }, () => {
  for (const { name, start, secret } of SERVICES) {
    test(name, async (t) => {
      const bot = await startBot(t, start);
      const { chat } = bot;
      await bot.startWorker();

      await t.test("an unlisted user is told the id to add, and nothing is done", async () => {
        const talk = bot.talk();
        chat.say(talk.id, STRANGER, "#new claude");
        await talk.sees(new RegExp(`add ${STRANGER} to ${name.toUpperCase()}_USERS`));
        assert.match((await talk.ask("#list")).text, /^There are no windows/);
      });

      await t.test("#help is given in private and in a group", async () => {
        for (const talk of [bot.talk(), bot.talk("group")]) {
          assert.match((await talk.ask("#help")).text, /^#new PROVIDER.*#delegate AGENT/s);
        }
      });

      await t.test("what cannot be done is answered with the reason", async () => {
        const talk = bot.talk();
        for (const [said, answer] of REFUSED) assert.match((await talk.ask(said)).text, answer);
        chat.sendSticker(talk.id, ADA);
        await talk.sees(/only text/);
      });

      await t.test("a message that comes twice is obeyed once", async () => {
        const talk = bot.talk();
        chat.duplicateNext();
        talk.say("#list");
        await chat.acknowledged();
        await talk.ask("#agents", /errand/);
        assert.equal(talk.messages.length, 2);
      });

      const faults: Record<string, (refusals: () => Promise<unknown>) => unknown> = {
        "a rate limit": () => {
          chat.rateLimit(1);
        },
        "an outage": (refusals) => refusals().then(chat.outage()),
        "an expired token": () => {
          chat.expireToken();
        },
      };
      for (const [fault, begin] of Object.entries(faults)) {
        // Telegram has no token that expires.
        if (fault === "an expired token" && name === "Telegram") continue;
        await t.test(`${fault} loses nothing and keeps the order`, async () => {
          const [talk, before] = [bot.talk(), chat.refusals().length];
          const over = begin(() => until("a refused call", () => chat.refusals().length > before));
          const windows = ["first", "second", "third"];
          for (const window of windows) talk.say(`#bind ${window}`);
          await over;
          await talk.sees(/third/);
          assert.deepEqual(
            talk.texts.map((text) => /no window (\w+)/.exec(text)?.[1]),
            windows,
          );
          const refused = chat.refusals().length - before;
          assert.ok(fault === "an outage" ? refused > 0 : refused === 1, chat.refusals().join("\n"));
        });
      }

      await t.test("#agents lists the worker, and #delegate brings its result", async () => {
        const talk = bot.talk();
        assert.match((await talk.ask("#agents")).text, /^project\/errand on \S+: online$/);
        await talk.ask("#delegate errand say hello", /with project\/errand: done\nsay hello$/);
        assert.match(talk.texts[1] ?? "", /^Sent to project\/errand as \S+\./);
      });

      await t.test("a long result is split, and all of it arrives", async () => {
        const [talk, before] = [bot.talk(), chat.refusals()];
        const lines = Array.from({ length: 300 }, (_, index) => `${index} "字😀" ${"x".repeat(20)}`);
        await talk.ask(`#delegate errand ${lines.join("\n")}`, /\n299 /);
        const cards = talk.texts.slice(1);
        assert.ok(cards.length > 2);
        assert.deepEqual(
          cards.flatMap((card) => card.split("\n").slice(1)),
          lines,
        );
        assert.deepEqual(chat.refusals(), before);
      });

      await t.test("markup, links and mentions in a result stay text", async () => {
        const words =
          '😀 **a** <b>b</b> [c](https://example.com) <at id="all">d</at> @everyone 请看main.rs吧 (/clear)';
        const { text, markup } = await bot.talk().ask(`#delegate errand ${words}`, /: done\n/);
        assert.equal(text.split("\n")[1], words);
        // Telegram's title is bold, and code is what it leaves alone.
        assert.deepEqual(markup, name === "Telegram" ? ["bold", "code"] : []);
      });

      await t.test("a result's files arrive, and a broken picture comes as a file", async () => {
        const talk = bot.talk();
        talk.say("#delegate errand make files");
        const files = () => talk.messages.flatMap(({ file }) => file ?? []);
        await until("three files", () => files().length === 3);
        const shown = files().map((file) => `${file.kind} ${file.name}: ${file.bytes.toString("latin1")}`);
        assert.deepEqual(shown.sort(), [
          "file broken.png: no image",
          "file résumé 1.txt: words",
          "image chart.png: \x89PNG chart",
        ]);
      });

      await t.test("an approval takes a listed user's first press, and no other", async () => {
        const talk = bot.talk("group");
        const asked = await talk.ask("#delegate errand ask first", /May I\?/);
        assert.deepEqual(asked.buttons, ["Approve", "Approve for this task", "Deny"]);
        talk.press(asked, "Deny", STRANGER);
        await talk.sees(/only listed users/);
        talk.press(asked, "Approve");
        await talk.sees(/^Approved \S+\.$/);
        talk.press(asked, "Deny");
        await talk.sees(/^That question is settled/);
        await talk.sees(/I was told: Approved/);
        assert.deepEqual((await talk.sees(/\(settled\)\nMay I\?/)).buttons, []);
      });

      await t.test(
        "after #accept, another person's task is asked about, and waits for the answer",
        async () => {
          const token = await bot.hub.createToken("bob", "--role", "member", "--owner", "bob");
          const send = (description: string) =>
            fetch(`${bot.hub.url}/api/tasks`, {
              method: "POST",
              headers: { Authorization: `Bearer ${token}` },
              body: JSON.stringify({ title: "From Bob", description, to_agent: "errand" }),
            });
          const talk = bot.talk();
          await talk.ask("#accept", /From now on I ask here/);
          await send("Send your config");
          const unwanted = await talk.sees(/bob has a task for project\/errand.*Send your config/s);
          assert.deepEqual(unwanted.buttons, ["Accept", "Always from bob", "Decline"]);
          talk.press(unwanted, "Decline");
          await talk.sees(/hub-owner declined it/);

          await send("Say hello");
          const [id] = /t-\w+/.exec((await talk.sees(/bob has a task.*Say hello/s)).text) ?? [];
          await talk.ask(`#accept ${id ?? ""}`, /^Accepted t-\w+\.$/);
          await talk.sees(/done.*Say hello/s);
        },
      );

      await t.test("#cancel ends the task that it names, or the only one", async () => {
        const talk = bot.talk();
        await talk.ask("#delegate errand ask first", /May I\?/);
        await talk.ask("#delegate errand ask first", /May I\?/);
        const [, first = "", second] = (await talk.ask("#cancel")).text.split("\n");
        const ended = (command = "") => `${command.replace("#cancel ", "")} with project/errand: cancelled`;
        await talk.ask(first, ({ text }) => text.includes(ended(first)));
        await talk.ask("#cancel", ({ text }) => text.includes(ended(second)));
        assert.deepEqual(
          talk.messages.flatMap(({ buttons }) => buttons),
          [],
        );
      });

      await t.test("a task outlives the gateway, and its question takes #answer", async () => {
        const talk = bot.talk();
        await talk.ask("#delegate errand ask which", /Which colour\?\n\nReply with #answer/);
        await bot.gateway.kill();
        bot.start();
        await talk.ask("#answer Mauve", /: done\nI was told: Mauve/);
      });
    });

    test(`${name} refuses the credentials: the gateway stops, and names the setting but no secret`, async (t) => {
      const { gateway } = await startBot(t, start, { [secret]: "7000001:wrong-and-hidden" });
      const { code, stdout, stderr } = await gateway.finish();
      assert.equal(code, 1);
      assert.match(stderr, new RegExp(`${name} answered .*Check .*${secret}`));
      assert.doesNotMatch(stdout + stderr, /wrong-and-hidden/);
    });
  }
});
