// Where the programs under test are, and how they are stopped.
import type { ChildProcess, ChildProcessWithoutNullStreams } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { createInterface } from "node:readline";

const repository = join(import.meta.dirname, "../../..");

export const hubBinary = resolve(repository, process.env.BRIDGE_BIN_DIR ?? "target/debug", "agent-bridge");

export function onPath(program: string): string {
  const candidates = (process.env.PATH ?? "").split(delimiter).map((directory) => join(directory, program));
  const found = candidates.find((path) => existsSync(path));
  if (!found) throw new Error(`There is no ${program} on PATH. \`scripts/test dashboard\` installs it.`);
  return found;
}

/** The headless shell is Chromium without tabs and toolbars, which would cost more to open than a test does. */
export const chromiumOptions = () => ({
  executablePath: onPath("chromium-headless-shell"),
  args: ["--disable-gpu", "--disable-quic"],
});

/** The address that a server prints once it listens. */
export function announcedUrl(child: ChildProcessWithoutNullStreams): Promise<string> {
  let log = "";
  child.stderr.on("data", (chunk: Buffer) => (log = (log + chunk.toString()).slice(-4000)));
  return new Promise((resolve, reject) => {
    createInterface(child.stdout).on("line", (line) => {
      const url = /http:\/\/127\.0\.0\.1:\d+/.exec(line)?.[0];
      if (url) resolve(url);
    });
    child.once("error", reject).once("close", () => {
      reject(new Error(`The server did not start: ${log}`));
    });
  });
}

export async function kill(child: ChildProcess) {
  if (child.exitCode !== null || child.signalCode !== null) return;
  child.kill("SIGKILL");
  await once(child, "exit");
}
