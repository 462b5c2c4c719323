// Checks the Feishu mock with the vendor's own SDK, so that the gateway is not tested against our reading alone.
import assert from "node:assert/strict";
import { createReadStream, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import * as lark from "@larksuiteoapi/node-sdk";

import { defer } from "../rig/cleanup.ts";
import { until } from "../rig/deadline.ts";
import { createSandbox } from "../rig/sandbox.ts";
import { APP, startFeishu } from "./feishu.ts";

test("the official SDK connects to the mock, hears a message and a press, and replies", async (t) => {
  const feishu = await startFeishu();
  defer(t, () => feishu.close());
  lark.defaultHttpInstance.defaults.proxy = false;
  const options = { ...APP, domain: feishu.url, loggerLevel: lark.LoggerLevel.error };
  const { im } = new lark.Client(options);
  const send = (chat: string, type: string, content: object) =>
    im.message.create({
      params: { receive_id_type: "chat_id" },
      data: { receive_id: chat, msg_type: type, content: JSON.stringify(content) },
    });
  const card = (element: object) => ({ schema: "2.0", body: { elements: [element] } });
  const plain = (content: string) => ({ tag: "plain_text", content });

  const eventDispatcher = new lark.EventDispatcher(options).register({
    "im.message.receive_v1": async ({ message, sender }) => {
      const { text } = JSON.parse(message.content) as { text: string };
      await send(message.chat_id, "text", { text: `${String(sender.sender_id?.open_id)} said ${text}` });
      const behaviors = [{ type: "callback", value: { answer: "yes" } }];
      await send(message.chat_id, "interactive", card({ tag: "button", text: plain("Yes"), behaviors }));
    },
    "card.action.trigger": async (event: lark.RawCardActionEvent) => {
      const press = lark.normalizeCardAction(event);
      assert.ok(press);
      const text = plain(
        `${press.operator.openId} in ${press.chatId}: ${JSON.stringify(press.action.value)}`,
      );
      const content = JSON.stringify(card({ tag: "div", text }));
      await im.message.patch({ path: { message_id: press.messageId }, data: { content } });
    },
  });
  const socket = new lark.WSClient(options);
  defer(t, () => {
    socket.close({ force: true });
  });
  await socket.start({ eventDispatcher });

  const manyFrames = "你好".repeat(500);
  feishu.say("1", "7", manyFrames);
  const prompt = await feishu.waitFor("1", ({ buttons }) => buttons.includes("Yes"));
  assert.equal(feishu.messages("1")[0]?.text, `7 said ${manyFrames}`);

  feishu.press("1", "7", prompt.id, "Yes");
  const answered = await feishu.waitFor("1", ({ edits }) => edits === 1);
  assert.deepEqual([answered.text, answered.buttons], ['7 in 1: {"answer":"yes"}', []]);

  const bytes = Buffer.from("a report");
  const path = join(createSandbox(t).cwd, "upload");
  writeFileSync(path, bytes);
  const file = createReadStream(path);
  const upload = await im.file.create({ data: { file_type: "stream", file_name: "report.txt", file } });
  await send("1", "file", { file_key: upload?.file_key });
  assert.deepEqual(feishu.messages("1").at(-1)?.file, { kind: "file", name: "report.txt", bytes });

  await feishu.acknowledged();
  await until("a second ping", () => feishu.connection.pings >= 2);
  assert.deepEqual(feishu.refusals(), []);
});
