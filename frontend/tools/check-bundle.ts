// Fails if a committed bundle is not what the source builds, or if its first view is too heavy.
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { gzipSync } from "node:zlib";
import { build } from "vite";

const MAX_GZIPPED_BYTES = 250_000;
const BUNDLES = { "server/assets": "vite.config.ts", "agents/runtime/assets": "vite.chat.config.ts" };

function contents(directory: string): Map<string, Buffer> {
  const paths = readdirSync(directory, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));
  return new Map(paths.map((path) => [relative(directory, path), readFileSync(path)]));
}

async function freshBundle(configFile: string): Promise<Map<string, Buffer>> {
  const outDir = mkdtempSync(join(tmpdir(), "dashboard-bundle-"));
  try {
    await build({ configFile, logLevel: "warn", build: { outDir } });
    return contents(outDir);
  } finally {
    rmSync(outDir, { recursive: true });
  }
}

/** The page, the files that it names, and the scripts that those import at once. */
function firstView(bundle: Map<string, Buffer>): Buffer[] {
  const names = new Set(["index.html"]);
  for (const name of names) {
    const references = String(bundle.get(name)).matchAll(/(?:src=|href=|from ?|import ?)"(\.\/[^"]+)"/g);
    for (const [, path = ""] of references) names.add(join(dirname(name), path));
  }
  return [...names].flatMap((name) => bundle.get(name) ?? []);
}

for (const [directory, config] of Object.entries(BUNDLES)) {
  const committed = contents(join(import.meta.dirname, "../..", directory));
  if (!isDeepStrictEqual(committed, await freshBundle(join(import.meta.dirname, "..", config)))) {
    console.error(`The bundle in ${directory} is stale. Run: npm --prefix frontend run build`);
    process.exitCode = 1;
  }

  const bytes = firstView(committed).reduce((sum, file) => sum + gzipSync(file).length, 0);
  console.log(`The first view of ${directory} is ${bytes} bytes gzipped; the limit is ${MAX_GZIPPED_BYTES}.`);
  if (bytes > MAX_GZIPPED_BYTES) process.exitCode = 1;
}
