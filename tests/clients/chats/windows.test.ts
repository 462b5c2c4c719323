// A chat that drives a window, in a real tmux. claude.bash says what its stand-in for Claude Code does.
import assert from "node:assert/strict";
import { appendFileSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { suite, test } from "node:test";

import { until } from "../rig/deadline.ts";
import { startFeishu } from "./feishu.ts";
import { startBot } from "./gateway.ts";
import { startTelegram } from "./telegram.ts";

suite("a chat with a window", { concurrency: true }, () => {
  for (const [service, start] of Object.entries({ Telegram: startTelegram, Feishu: startFeishu })) {
    test(service, async (t) => {
      const bot = await startBot(t, start);
      const [talk, dir] = [bot.talk(), join(bot.root, "my shop")];
      const transcript = join(dir, "transcript.jsonl");
      mkdirSync(dir);
      const started = await talk.ask("#new claude my shop");
      const name = /^Started (claude-\w+) in .*my shop\./.exec(started.text)?.[1];
      assert.ok(name, started.text);

      const typed = () => readFileSync(join(dir, "typed"), "utf8");
      const write = (entry: object) => {
        appendFileSync(transcript, `${JSON.stringify(entry)}\n`);
      };
      const reply = (text: string) => {
        write({ type: "assistant", message: { role: "assistant", content: [{ type: "text", text }] } });
      };
      const begin = async (content: string) => {
        await until("the last turn's end", () =>
          readFileSync(transcript, "utf8").endsWith('"turn_duration"}\n'),
        );
        write({ type: "user", origin: { kind: "human" }, message: { role: "user", content } });
        return talk.sees(new RegExp(`is working\n❯ ${content}`));
      };
      const end = () => {
        write({ type: "system", subtype: "turn_duration" });
      };

      await t.test("a text is a prompt, and its turn is one card", async () => {
        const { text } = await talk.ask("hello", /is done/);
        assert.ok(text.endsWith(`${name} is done\n❯ hello\n\nHeard: hello`), text);
        assert.equal(talk.messages.length, 2);
      });

      await t.test("a card is updated in place, at most once a second", async () => {
        const [count, since] = [talk.messages.length, performance.now()];
        const { id } = await begin("count");
        // Each poll adds a step to the transcript, until the card has changed twice.
        let steps = 0;
        await talk.sees((message) => {
          if (message.id !== id) return false;
          reply(`step ${++steps}`);
          return message.edits >= 2;
        });
        end();
        const { text, edits } = await talk.sees(
          (message) => message.id === id && message.text.includes("is done"),
        );
        assert.equal(text.match(/step/g)?.length, steps);
        assert.ok(edits <= (performance.now() - since) / 1000, `${edits} edits`);
        assert.equal(talk.messages.length, count + 1);
      });

      await t.test("#list, #status and #screen show the window", async () => {
        assert.equal((await talk.ask("#status")).text, `${name}: idle, in ${dir}`);
        assert.equal((await talk.ask("#list")).text, `${name}: idle, in ${dir} (this chat's)`);
        const { text, markup } = await talk.ask("#screen");
        assert.match(text, /\n─{30}\n❯.*\? for shortcuts$/s);
        assert.ok(markup.includes("pre"));
      });

      await t.test("#file sends only what is in the window's directory", async () => {
        writeFileSync(join(dir, "notes.txt"), "ours");
        writeFileSync(join(bot.root, "other.txt"), "not ours");
        symlinkSync("../other.txt", join(dir, "link"));
        const { file } = await talk.ask("#file notes.txt");
        assert.deepEqual(file, { kind: "file", name: "notes.txt", bytes: Buffer.from("ours") });
        for (const path of ["../other.txt", join(bot.root, "other.txt"), "link"]) {
          assert.match((await talk.ask(`#file ${path}`)).text, /it is outside/);
        }
        assert.match((await talk.ask("#file missing")).text, /there is no such file/);
      });

      await t.test("a dialog takes one press, and a press on one that is gone does nothing", async () => {
        const gone = await talk.ask("run ls", /asks\n.*ls/s);
        assert.deepEqual(gone.buttons, ["Yes", "No"]);
        assert.equal(talk.texts.at(-2), `${name}\n❯ run ls`);
        talk.press(gone, "Yes");
        await talk.sees(/Option 1 for: ls/);
        assert.deepEqual((await talk.sees(/\(settled\)\n.*ls/s)).buttons, []);

        const open = await talk.ask("run rm", /asks\n.*rm/s);
        const before = typed();
        talk.press(gone, "Yes");
        await talk.sees(/^That dialog is gone/);
        assert.match((await talk.ask("#key 1")).text, /^A dialog is showing/);
        talk.press(open, "No");
        await talk.sees(/Option 2 for: rm/);
        assert.equal(typed(), `${before}2`);
      });

      await t.test("output during an outage arrives, even after kill -9", async () => {
        await begin("wait");
        const endOutage = bot.chat.outage();
        const refusedWrites = bot.chat.writesRefused;
        reply("Written while the chat was away");
        end();
        await until("the gateway's try", () => bot.chat.writesRefused > refusedWrites);
        await bot.gateway.kill();
        endOutage();
        bot.start();
        await talk.sees(/is done\n.*Written while the chat was away/s);
      });

      await t.test(
        "after kill -9, a message that waited is obeyed and one under way is reported",
        async () => {
          const other = bot.talk();
          mkdirSync(join(bot.root, "stuck"));
          writeFileSync(join(bot.root, "stuck/swallows-enter"), "");
          await other.ask("#new claude stuck", /^Started/);
          await until("its prompt", async () => (await other.ask("#status")).text.includes("idle"));
          other.say("first");
          other.say("#help");
          await bot.chat.acknowledged();
          await until("the paste", () =>
            readFileSync(join(bot.root, "stuck/typed"), "utf8").includes("first"),
          );
          await bot.gateway.kill();
          bot.start();
          await other.sees(/^The gateway stopped while it handled “first”/);
          await other.sees(/^#new PROVIDER/);
          await other.ask("#close", /has ended/);
        },
      );

      await t.test("#unbind leaves no card at work, and #bind returns", async () => {
        const { id } = await begin("linger");
        assert.match((await talk.ask("#unbind")).text, new RegExp(`^Unbound.*#bind ${name}$`));
        assert.equal((await talk.sees((message) => message.id === id)).text, `${name}\n❯ linger`);
        assert.match((await talk.ask("hello")).text, /^This chat has no window/);
        assert.match((await talk.ask(`#bind ${name}`)).text, /^Bound to claude-/);
      });

      await t.test("#key and #stop press one key each", async () => {
        const before = typed();
        assert.match((await talk.ask("#key F13")).text, /^A key is a letter/);
        assert.match((await talk.ask("#key x")).text, /^Pressed x\./);
        assert.match((await talk.ask("#stop")).text, /^Pressed Escape\./);
        await until("Escape", () => typed().endsWith("\x1b"));
        assert.equal(typed(), `${before}x\x1b`);
      });

      await t.test("#close ends the window, but not as the start of a sentence", async () => {
        assert.equal((await talk.ask("#close the ticket")).text, "Write it as: #close");
        assert.equal((await talk.ask("#close")).text, `${name} has ended.`);
        assert.match((await talk.ask("#list")).text, /^There are no windows/);
      });
    });
  }
});
