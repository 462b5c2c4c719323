// What the benchmarks read from a page, and how they print it.
import type { Page } from "@playwright/test";

/** The time just after the first frame in which `selector` has `text`. */
export function paintedAt(page: Page, selector: string, text: string): Promise<number> {
  return page.evaluate(
    ({ selector, text }) =>
      new Promise<number>((resolve, reject) => {
        const check = () => {
          if (!document.querySelector(selector)?.textContent.includes(text)) return;
          observer.disconnect();
          clearTimeout(patience);
          requestAnimationFrame(() =>
            setTimeout(() => {
              resolve(Date.now());
            }),
          );
        };
        const patience = setTimeout(reject, 30_000, new Error(`${selector} never showed ${text}`));
        const observer = new MutationObserver(check);
        observer.observe(document, { subtree: true, childList: true, characterData: true });
        check();
      }),
    { selector, text },
  );
}

export async function memory(page: Page): Promise<string> {
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("HeapProfiler.collectGarbage");
  const { usedSize } = await devtools.send("Runtime.getHeapUsage");
  const { nodes } = await devtools.send("Memory.getDOMCounters");
  await devtools.detach();
  return `${(usedSize / 2 ** 20).toFixed(1)} MiB of heap, ${nodes} nodes`;
}

export function report(what: string, samplesMs: number[]) {
  const sorted = samplesMs.toSorted((a, b) => a - b);
  const at = (share: number) => `${sorted[Math.ceil(share * sorted.length) - 1]?.toFixed(0) ?? "?"} ms`;
  console.log(`${what}: median ${at(0.5)}, p95 ${at(0.95)}, worst ${at(1)}, of ${sorted.length}`);
}
