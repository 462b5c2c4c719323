// What only one of the services does: Telegram's topics, supergroups and entities, and Feishu's refusals.
import assert from "node:assert/strict";
import { suite, test } from "node:test";

import { until } from "../rig/deadline.ts";
import { startFeishu } from "./feishu.ts";
import { ADA, startBot, Talk } from "./gateway.ts";
import { startTelegram } from "./telegram.ts";

suite("a service's own ways", { concurrency: true }, () => {
  test("Telegram", async (t) => {
    const telegram = await startTelegram();
    const bot = await startBot(t, () => Promise.resolve(telegram));
    await bot.startWorker();

    await t.test("replies, buttons and files stay in the topic that asked", async () => {
      const topic = new Talk(telegram, "-7/31");
      topic.press(await topic.ask("#delegate errand ask first", /May I\?/), "Approve");
      await topic.sees(/^Approved/);
      await topic.sees(/\(settled\)/);
      await topic.ask("#delegate errand make files", ({ file }) => file?.kind === "image");
      assert.deepEqual(telegram.messages("-7"), []);
    });

    await t.test("a chain of replies is no topic", async () => {
      const group = bot.talk("group");
      telegram.sendMessage(group.id, ADA, { text: "@bridge_bot #list", message_thread_id: 5 });
      await group.sees(/^There are no windows/);
    });

    await t.test("a group that becomes a supergroup keeps its window and its task", async () => {
      const [group, supergroup] = [bot.talk("group"), bot.talk("group")];
      await group.ask("#new claude", /^Started/);
      await group.ask("#delegate errand ask which", /Which colour/);
      telegram.upgrade(group.id, supergroup.id, "666");
      await supergroup.ask("#answer Mauve", /I was told: Mauve/);
      await supergroup.ask("hello", /is done\n.*Heard: hello/s);
    });

    await t.test("a link keeps its address, and a block of code its fences", async () => {
      const talk = bot.talk();
      const text = "#delegate errand 😀 read this and\nls";
      const entities = [
        { type: "text_link", offset: text.indexOf("this"), length: 4, url: "https://example.com/a" },
        { type: "pre", offset: text.indexOf("ls"), length: 2, language: "sh" },
      ];
      telegram.sendMessage(talk.id, ADA, { text, entities });
      const result = await talk.sees(/: done\n/);
      assert.ok(
        result.text.endsWith("\n😀 read this (https://example.com/a) and\n```sh\nls\n```"),
        result.text,
      );
    });
  });

  test("Feishu", async (t) => {
    const feishu = await startFeishu();
    const bot = await startBot(t, () => Promise.resolve(feishu));
    await bot.startWorker();

    await t.test("a result arrives without the e-mail addresses that are forbidden", async () => {
      feishu.sensitive = /\w@\w+\.\w|Skunkworks/;
      await bot.talk().ask("#delegate errand ask ada@example.com now", /: done\nask \[e-mail\] now$/);
    });

    await t.test("a result that is refused all the same is reported", async () => {
      await bot.talk().ask("#delegate errand Skunkworks", /^A message to this chat was refused.*230028/);
    });

    await t.test("a message whose answer is lost is posted once", async () => {
      const talk = bot.talk();
      feishu.losesNextAnswer = true;
      await talk.ask("#list");
      await talk.ask("#agents", /errand/);
      assert.equal(talk.messages.length, 2);
    });

    await t.test("a spent quota is not retried, and is reported once it is raised", async () => {
      const talk = bot.talk();
      feishu.isQuotaSpent = true;
      talk.say("#list");
      // The service refuses the reply, and then the gateway's notice about that refusal.
      await until("two refusals", () => feishu.refusals().filter((it) => it.includes("quota")).length >= 2);
      feishu.isQuotaSpent = false;
      await talk.ask("#agents", /refused.*quota of API calls is spent/);
      assert.doesNotMatch(talk.texts.join(), /no windows/);
    });
  });
});
