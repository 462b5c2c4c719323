// Where the programs under test, and the tools that drive them, are installed.
import { existsSync } from "node:fs";
import { resolve } from "node:path";

const repository = resolve(import.meta.dirname, "../../..");

/** The path of one of our binaries. A relative `BRIDGE_BIN_DIR` starts at the repository's root. */
export function binary(name: "agent-bridge" | "agent-bridge-proxy"): string {
  const path = resolve(repository, process.env.BRIDGE_BIN_DIR ?? "target/debug", name);
  return existing(path, "Run `cargo build`, or set BRIDGE_BIN_DIR.");
}

/** Turns a path in the repository into an absolute one, and fails if the file has not been installed. */
export function installed(path: string): string {
  return existing(resolve(repository, path), "Run `scripts/test clients`, which installs it.");
}

function existing(path: string, remedy: string): string {
  if (!existsSync(path)) throw new Error(`${path} is missing. ${remedy}`);
  return path;
}
