// Measures a busy log and a large diff. Hub, load and browser share this machine.
// Usage: BRIDGE_BIN_DIR=target/release npm run bench:review -- [--rate LINES_A_SECOND] [--seconds N]
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { chromium, type Page } from "@playwright/test";
import type { LogLine, Task } from "../src/api/types.ts";
import type { TestAgent } from "../tests/rig/agent.ts";
import { Hub } from "../tests/rig/hub.ts";
import { chromiumOptions } from "../tests/rig/programs.ts";
import { memory, paintedAt, report } from "./measures.ts";

const OPENINGS = 5;
const WINDOW_OPENING_MS = 1000;
const WHEEL_TURNS = 150;
/** The rows where a scroll has ended are then drawn in full. */
const SETTLING_MS = 500;
const HEAP_SAMPLES = 6;
/** As a worker sends them. */
const BATCHES_A_SECOND = 10;
const [FILES, LINES_A_FILE] = [300, 68];

const { values } = parseArgs({
  options: { rate: { type: "string", default: "200" }, seconds: { type: "string", default: "3600" } },
});

const hub = new Hub();
const browser = await chromium.launch(chromiumOptions());
try {
  await hub.start();
  const agent = await hub.agent("worker");

  const changed = await withLargeDiff(agent);
  const diff = await open(
    changed,
    `A diff of ${FILES * LINES_A_FILE} lines in ${FILES} files`,
    "Diff",
    "total",
  );
  await scroll(diff, "Diff", 3000);
  await diff.getByRole("button", { name: "Side by side" }).click();
  await scroll(diff, "Diff", -3000);
  await scroll(diff, "Diff", 300);
  await diff.close();

  const running = await agent.start(await hub.delegate({ to_agent: agent.id, title: "Build" }));
  let written = 0;
  const write = (count: number) =>
    agent.log(
      running,
      Array.from({ length: count }, () => logLine(++written)),
    );
  for (let n = 0; n < 3; n++) await write(1000);
  const writing = setInterval(
    () => void write(Number(values.rate) / BATCHES_A_SECOND),
    1000 / BATCHES_A_SECOND,
  );
  const log = await open(
    running,
    `A full log at ${values.rate} lines a second`,
    "Lines of the log",
    "module",
  );
  await scroll(log, "Lines of the log", -200);

  await log.getByRole("button", { name: "new lines" }).click();
  const [heap, start] = [[] as string[], written];
  for (let sample = 0; sample < HEAP_SAMPLES; sample++) {
    await sleep((1000 * Number(values.seconds)) / HEAP_SAMPLES);
    heap.push(await memory(log));
  }
  clearInterval(writing);
  await log.getByText(`module ${written}:`).waitFor();
  console.log(
    `Following ${written - start} lines, after each sixth of ${values.seconds} s: ${heap.join("; ")}`,
  );
} finally {
  await browser.close();
  await hub.remove();
}

function logLine(n: number): [LogLine["kind"], string] {
  const text = `module ${n}: \x1b[32mcompiled\x1b[0m ${"with a warning ".repeat(n % 13)}`;
  return [n % 50 === 1 ? "tool" : n % 5 === 0 ? "stderr" : "output", text];
}

async function withLargeDiff(agent: TestAgent): Promise<Task> {
  const edit = (n: number) => [
    `   // Adds up the items of order ${n}.`,
    `-  const total${n} = items.reduce((sum, item) => sum + item.price, 0);`,
    `+  const total${n} = items.reduce((sum, item) => sum + item.cost * ${n}, 0);`,
    `   report("total", total${n});`,
  ];
  const edits = LINES_A_FILE / 4;
  const file = (path: string) => [
    ...[
      `diff --git a/${path} b/${path}`,
      `--- a/${path}`,
      `+++ b/${path}`,
      `@@ -1,${3 * edits} +1,${3 * edits} @@`,
    ],
    ...Array.from({ length: edits }, (_, n) => edit(n)).flat(),
  ];
  const lines = Array.from({ length: FILES }, (_, n) => file(`src/orders/part${n}.ts`)).flat();
  const patch = (await hub.upload("large.patch", `${lines.join("\n")}\n`)).id;
  const change = {
    base: "a".repeat(40),
    head: "b".repeat(40),
    branch: "large",
    files_changed: FILES,
    insertions: FILES * edits,
    deletions: FILES * edits,
    patch,
  };
  return agent.finish(await hub.delegate({ to_agent: agent.id, title: "Rename" }), "Done.", { change });
}

/** Times a task's page from the start of navigation, with an empty cache, and returns the last one. */
async function open(task: Task, what: string, region: string, text: string): Promise<Page> {
  const times: number[] = [];
  for (;;) {
    const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
    await sleep(WINDOW_OPENING_MS);
    await page.goto(`${hub.url}/#/tasks/${task.id}`, { waitUntil: "commit" });
    const painted = await paintedAt(page, `[aria-label='${region}']`, text);
    times.push(painted - (await page.evaluate(() => performance.timeOrigin)));
    if (times.length === OPENINGS) {
      report(`${what}, opened`, times);
      return page;
    }
    await page.close();
  }
}

/** The browser reports only tasks of over 50 ms. */
async function scroll(page: Page, region: string, stepPx: number) {
  await page.getByRole("region", { name: region, exact: true }).hover();
  const longTasks = await page.evaluateHandle(() => {
    const durations: number[] = [];
    new PerformanceObserver((list) => durations.push(...list.getEntries().map((it) => it.duration))).observe({
      type: "longtask",
    });
    return durations;
  });
  for (let turn = 0; turn < WHEEL_TURNS; turn++) {
    await page.mouse.wheel(0, stepPx);
    await sleep(16);
  }
  await sleep(SETTLING_MS);
  const durations = await longTasks.jsonValue();
  const longest = durations.length ? `the longest ${Math.max(...durations)} ms` : "none";
  console.log(
    `  ${WHEEL_TURNS} turns of ${Math.abs(stepPx)} px: ${durations.length} tasks over 50 ms, ${longest}`,
  );
}
