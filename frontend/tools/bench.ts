// Measures the dashboard on a big, busy hub. Hub, load and browser share this machine.
// Usage: BRIDGE_BIN_DIR=target/release npm run bench -- [--agents N] [--tasks N] [--rate N] [--seconds N]
import { setTimeout as sleep } from "node:timers/promises";
import { parseArgs } from "node:util";
import { chromium, type Page } from "@playwright/test";
import { WebSocket } from "ws";
import type { TestAgent } from "../tests/rig/agent.ts";
import { Hub } from "../tests/rig/hub.ts";
import { chromiumOptions, hubBinary } from "../tests/rig/programs.ts";
import { memory, paintedAt, report } from "./measures.ts";

const COLD_LOADS = 7;
const WINDOW_OPENING_MS = 2000;
const SEEDING_LANES = 128;
const MAX_TRIPS_UNDER_WAY = 200;
const HEAP_SAMPLES = 6;

const number = (fallback: number) => ({ type: "string", default: String(fallback) }) as const;
const { values } = parseArgs({
  options: { agents: number(1000), tasks: number(100_000), rate: number(500), seconds: number(60) },
});

const hub = new Hub();
const browser = await chromium.launch(chromiumOptions());
try {
  await hub.start();
  console.log(`${hubBinary}: ${values.agents} agents, ${values.tasks} tasks`);
  const agents = await seed(Number(values.agents), Number(values.tasks));
  const probe = await hub.agent("probe", { project: "a-first-on-the-page" });
  // The overview shows busy agents first.
  await probe.start(await hub.delegate({ to_agent: probe.id, title: "Be watched" }));
  const stopLoad = startLoad(agents, Number(values.rate));

  const loads = [];
  for (let n = 0; n < COLD_LOADS; n++) loads.push(await firstView());
  report("First view, with an empty cache", loads);

  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  await page.goto(hub.url);
  await page.getByRole("article", { name: "probe" }).waitFor();
  const [delays, heap] = [[] as number[], [] as string[]];
  for (let sample = 0; sample < HEAP_SAMPLES; sample++) {
    const end = Date.now() + (1000 * Number(values.seconds)) / HEAP_SAMPLES;
    while (Date.now() < end) {
      delays.push(await changeDelay(page, probe, `change ${delays.length}.`));
      await sleep(100 + 100 * Math.random());
    }
    heap.push(await memory(page));
  }
  report("From an agent's call to the frame that shows it", delays);
  console.log(`After each sixth of ${values.seconds} s: ${heap.join("; ")}`);
  console.log(`Events on /ws throughout: ${stopLoad().toFixed(0)} a second`);
} finally {
  await browser.close();
  await hub.remove();
}

async function seed(agentCount: number, taskCount: number): Promise<TestAgent[]> {
  const agents: TestAgent[] = [];
  for (let n = 0; n < agentCount; n++) {
    const skills = [`skill-${n % 20}`, `skill-${n % 7}`];
    agents.push(
      await hub.agent(`agent-${n}`, { project: `project-${n % 50}`, machine: `host-${n % 100}`, skills }),
    );
  }
  let seeded = 0;
  const lane = async () => {
    while (seeded < taskCount) await roundTrip(agents, seeded++);
  };
  await Promise.all(Array.from({ length: SEEDING_LANES }, lane));
  return agents;
}

async function roundTrip(agents: TestAgent[], n: number, workMs = 0) {
  const [from, to] = [agents[n % agents.length], agents[(n * 7 + 1) % agents.length]];
  if (!from || !to) throw new Error("The benchmark needs agents.");
  const task = await from.delegate(to, `Task ${n}`, { description: "Something to do. ".repeat(12) });
  if (workMs) {
    await to.start(task);
    await sleep(workMs);
  }
  await to.finish(task);
}

/** Starts tasks whenever a second watcher has seen too few events. Stopping gives the rate that it saw. */
function startLoad(agents: TestAgent[], rate: number): () => number {
  const started = performance.now();
  const seconds = () => (performance.now() - started) / 1000;
  let [events, trips, underWay] = [0, 0, 0];
  const watcher = new WebSocket(`${hub.url}/ws`).on("message", () => events++);
  const timer = setInterval(() => {
    const due = Math.min((rate * seconds() - events) / 20, 3, MAX_TRIPS_UNDER_WAY - underWay);
    for (let n = 0; n < due; n++) {
      underWay++;
      // The last tasks fail when the hub stops. Any other failure would show as a lower rate.
      void roundTrip(agents, trips++, 500)
        .catch(() => undefined)
        .finally(() => underWay--);
    }
  }, 10).unref();
  return () => {
    clearInterval(timer);
    watcher.terminate();
    return events / seconds();
  };
}

/** From the start of navigation until counts, agents and tasks are all painted. */
async function firstView(): Promise<number> {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  // Opening a window keeps Chromium busy for a while, whatever page is to come.
  await sleep(WINDOW_OPENING_MS);
  await page.goto(hub.url, { waitUntil: "commit" });
  const painted = await paintedAt(
    page,
    "main:has([aria-label='Tasks in numbers']):has(article) [aria-label=Tasks]",
    "Task",
  );
  const origin = await page.evaluate(() => performance.timeOrigin);
  await page.close();
  return painted - origin;
}

/** The measured time includes the hub's commit to disk. */
async function changeDelay(page: Page, probe: TestAgent, machine: string): Promise<number> {
  const painted = paintedAt(page, "article[aria-label=probe]", machine);
  // Calls reach the page in order, so once this call returns the page is watching.
  await page.evaluate(() => undefined);
  const sent = Date.now();
  await probe.call("agent.register", { name: "probe", project: "a-first-on-the-page", machine });
  return (await painted) - sent;
}
