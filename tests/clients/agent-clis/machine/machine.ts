// A user's machine: one home, agent CLIs and our binaries on the PATH, and a hub on its default port.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { existsSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";

import { Child } from "../../rig/child.ts";
import { defer, type Scope } from "../../rig/cleanup.ts";
import { startHub, type Hub, type HubOptions } from "../../rig/hub.ts";
import { binary, installed } from "../../rig/programs.ts";
import { createSandbox, type Sandbox } from "../../rig/sandbox.ts";
import type { WorkerCli } from "../clis/cli.ts";
import { ModelServer } from "../model/server.ts";
import { assertLoopbackOnly } from "./namespace.ts";
import { Operator } from "./operator.ts";
import { killTrees } from "./processes.ts";

export interface Machine {
  scope: Scope;
  hub: Hub;
  operator: Operator;
  models: ModelServer;
  /** A sandbox whose working folder is the named git repository, which is made and trusted on first use. */
  repository(name: string): Promise<Sandbox>;
  /** Runs a command, expects success, and gives its stdout. */
  run(place: Sandbox, command: string, ...args: string[]): Promise<string>;
}

/** A machine on which `agent-bridge setup --yes` has run, and nothing else. */
export async function setUpMachine(
  t: Scope,
  clis: WorkerCli[],
  hubOptions: HubOptions = {},
): Promise<Machine> {
  return setUp(await bareMachine(t, clis, hubOptions));
}

/** A second machine on which `setup` has run. It has its own home, and shares the hub and the model of `first`. */
export function setUpAnotherMachine(first: Machine, clis: WorkerCli[]): Promise<Machine> {
  return setUp(anotherBareMachine(first, clis));
}

/** The same, but its CLIs have never heard of the bridge. */
export function anotherBareMachine(first: Machine, clis: WorkerCli[]): Machine {
  return machineWith(first.scope, first.hub, first.models, clis);
}

async function setUp(machine: Machine): Promise<Machine> {
  await machine.run(await machine.repository("elsewhere"), "agent-bridge", "setup", "--yes");
  return machine;
}

/** A machine whose CLIs have never heard of the bridge. */
export async function bareMachine(
  t: Scope,
  clis: WorkerCli[],
  hubOptions: HubOptions = {},
): Promise<Machine> {
  // The hub takes port 8000, which outside a namespace may be the developer's own.
  assertLoopbackOnly();
  const hub = await startHub(t, { ...hubOptions, defaultAddress: true });
  return machineWith(t, hub, await ModelServer.start(t), clis);
}

/** A machine on which `agent-bridge up --yes` has run, and nothing else. Its hub is the service's. */
export async function upMachine(t: Scope, clis: WorkerCli[]): Promise<Machine> {
  assertLoopbackOnly();
  const hub: Hub = {
    url: "http://127.0.0.1:8000",
    createToken: async (name) => (await bridge("token", "create", name)).trim(),
    async outage(ms) {
      await bridge("down");
      await sleep(ms);
      await bridge("up");
    },
  };
  const machine = machineWith(t, hub, await ModelServer.start(t), clis);
  const place = await machine.repository("elsewhere");
  const bridge = (...args: string[]) => machine.run(place, "agent-bridge", ...args);
  defer(t, async () => {
    await promisify(execFile)("agent-bridge", ["down"], { env: place.env });
  });
  await bridge("up", "--yes");
  return machine;
}

function machineWith(t: Scope, hub: Hub, models: ModelServer, clis: WorkerCli[]): Machine {
  const sandbox = install(createSandbox(t, "code"), clis, models.url);
  defer(t, () => killTrees(clis.flatMap((cli) => cli.daemons?.(sandbox.home) ?? [])));

  async function run(place: Sandbox, command: string, ...args: string[]): Promise<string> {
    const { code, stdout, stderr } = await new Child(t, place, command, args).finish();
    assert.equal(code, 0, `${command} ${args.join(" ")} failed:\n${stdout}${stderr}`);
    return stdout;
  }

  async function repository(name: string): Promise<Sandbox> {
    const place = { ...sandbox, cwd: join(sandbox.cwd, name) };
    if (existsSync(place.cwd)) return place;
    mkdirSync(place.cwd);
    await run(place, "git", "init", "--initial-branch=main");
    // Repositories with one root commit are clones to the hub, and two made in one second would have that.
    await run(place, "git", "commit", "--allow-empty", `--message=Start ${name}`);
    for (const cli of clis) cli.trust?.(sandbox.home, place.cwd);
    return place;
  }

  return { scope: t, hub, operator: new Operator(hub.url), models, repository, run };
}

function install(sandbox: Sandbox, clis: WorkerCli[], modelUrl: string): Sandbox {
  const { home, tmp } = sandbox;
  const bin = join(home, "bin");
  mkdirSync(bin);
  writeFileSync(join(home, ".gitconfig"), "[user]\nname = Test\nemail = test@example.invalid\n");
  for (const name of ["agent-bridge", "agent-bridge-proxy"] as const)
    symlinkSync(binary(name), join(bin, name));

  const env = { ...sandbox.env, PATH: [bin, sandbox.env.PATH].join(":"), LANG: "C.UTF-8" };
  for (const cli of clis) {
    symlinkSync(installed(cli.program), join(bin, cli.command));
    Object.assign(env, cli.install({ home, tmp, modelUrl }));
  }
  return { ...sandbox, env };
}
