// A throwaway home, working folder and environment, so that no program sees the developer's settings or keys.
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

import { defer, type Scope } from "./cleanup.ts";

/** All sandboxes share Node's compiled code, so that a CLI written in JavaScript starts sooner. */
const COMPILE_CACHE = join(import.meta.dirname, "../node_modules/.cache/compiled");

export interface Sandbox {
  home: string;
  tmp: string;
  cwd: string;
  /** The whole environment: nothing is inherited. */
  env: Record<string, string>;
}

/** Makes a sandbox that lasts as long as the test. Its working folder is named `project`. */
export function createSandbox(t: Scope, project = "project"): Sandbox {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "bridge-")));
  defer(t, () => {
    rmSync(root, { recursive: true, force: true, maxRetries: 3 });
  });
  const home = join(root, "home");
  const tmp = join(root, "tmp");
  const cwd = join(root, project);
  for (const folder of [home, tmp, cwd]) mkdirSync(folder, { mode: 0o700 });
  const env = {
    PATH: `${dirname(process.execPath)}:/usr/bin:/bin`,
    HOME: home,
    TMPDIR: tmp,
    // A network namespace does not isolate Unix sockets, so those need a private folder too.
    XDG_RUNTIME_DIR: tmp,
    NODE_COMPILE_CACHE: COMPILE_CACHE,
  };
  return { home, tmp, cwd, env };
}
