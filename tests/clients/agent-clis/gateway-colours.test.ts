// Gemini CLI draws its prompt differently with each kind of terminal and theme.
import { join } from "node:path";
import { test } from "node:test";

import { gemini } from "./clis/gemini.ts";
import { updateJson } from "./clis/json-file.ts";
import { Gateway } from "./machine/gateway.ts";
import { setUpMachine } from "./machine/machine.ts";
import { Window } from "./machine/window.ts";

const LOOKS: [name: string, env: Record<string, string>, ui: object][] = [
  // This is what Node 20 makes of tmux.
  ["256 colours", { FORCE_COLOR: "2" }, {}],
  ["no colours", { NO_COLOR: "1" }, {}],
  ["the ANSI theme", {}, { theme: "ANSI" }],
  ["no background colours", {}, { useBackgroundColor: false }],
];

for (const [name, env, ui] of LOOKS) {
  test(`the gateway follows a turn of Gemini CLI with ${name}`, async (t) => {
    const machine = await setUpMachine(t, [gemini]);
    const { home } = await machine.repository("elsewhere");
    updateJson(join(home, ".gemini/settings.json"), () => ({ ui }));
    const window = await Window.open(await Gateway.start(machine, env), gemini);
    await window.post("text", { text: "Hello" });
    await window.reaches("busy");
    await window.endTurn();
    await window.reaches("idle");
  });
}
