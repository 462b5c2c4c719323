// A small team at work, made through the real protocol. It puts something on every page.
import type { Hub } from "./hub.ts";

const PATCH = `diff --git a/migrations/0042_refunds.sql b/migrations/0042_refunds.sql
--- a/migrations/0042_refunds.sql
+++ b/migrations/0042_refunds.sql
@@ -1,5 +1,6 @@
 CREATE TABLE refunds (
   id       bigint PRIMARY KEY,
--- TODO: partial refunds
+  amount   integer NOT NULL CHECK (amount > 0),
+  reason   text,
   order_id bigint REFERENCES orders
 );
diff --git a/src/refunds.ts b/src/refunds.ts
--- a/src/refunds.ts
+++ b/src/refunds.ts
@@ -12,4 +12,5 @@
 /** Gives money back, in cents. */
-export async function refund(order: Order) {
-  return payments.reverse(order.charge, order.total);
+export async function refund(order: Order, amount = order.total) {
+  if (amount > order.total) throw new RangeError("A refund cannot pass the total.");
+  return payments.reverse(order.charge, amount);
 }
`;

const RECIPE = {
  is_worker: true,
  providers: ["codex", "claude"],
  budget_usd: 5,
  recipe: {
    jobs: 2,
    setup: "npm ci",
    check: "make test",
    reviewer: "claude",
    daily_budget_usd: 40,
    land: ["merge", "pr"],
  },
};

const RESULT = `Refunds can now be **partial**. The migration is safe to run while the API is up.

- \`amount\` is in cents, and must be positive
- See [the constraint's documentation](https://www.postgresql.org/docs/current/ddl-constraints.html)

| Suite | Tests |
|---|--:|
| Unit | 214 |
| Integration | 38 |

\`\`\`sh
make migrate && make test
\`\`\``;

/** The optional `routine` builds up a history first: each call of `finishOne` adds one finished task. */
export async function assembleTeam(hub: Hub, routine?: (finishOne: () => Promise<void>) => Promise<void>) {
  const join = (
    address: string,
    client: string,
    machine: string,
    wake: string | null,
    skills: string[],
    mcp_servers: string[],
    description = "",
  ) => {
    const [project, name = ""] = address.split("/");
    return hub.agent(name, {
      project,
      client,
      machine,
      wake,
      ...(wake === "worker" ? RECIPE : {}),
      capabilities: { skills, mcp_servers, description },
    });
  };
  const backend = await join("api/backend", "claude-code", "studio", "hook", ["rust", "sql"], ["postgres"]);
  const migrator = await join(
    "api/migrator",
    "codex",
    "build-1",
    "worker",
    ["sql", "migrations"],
    ["postgres"],
  );
  const reviewer = await join(
    "api/reviewer",
    "gemini-cli",
    "build-1",
    "worker",
    ["review", "rust"],
    ["github"],
    "Reviews changes before they merge",
  );
  const frontend = await join(
    "web/frontend",
    "claude-code",
    "laptop",
    "hook",
    ["vue", "typescript"],
    ["figma"],
  );
  const tester = await join(
    "web/tester",
    "codex",
    "build-2",
    "worker",
    ["e2e", "typescript"],
    ["playwright"],
  );
  const writer = await join(
    "web/writer",
    "gemini-cli",
    "laptop",
    null,
    ["docs"],
    [],
    "Keeps the help pages current",
  );

  await migrator.call("agent.update_status", { branch: "main" });

  const chores = [
    [frontend, backend, "Return the currency with each order"],
    [frontend, backend, "Page the order history"],
    [backend, reviewer, "Review the order history query"],
    [frontend, tester, "Cover guest checkout"],
    [frontend, writer, "Document gift cards"],
    [backend, reviewer, "Review the webhook retries"],
    [tester, backend, "Seed orders for the browser tests"],
  ] as const;
  let turn = 0;
  async function finishOne() {
    const [from, to, title] = chores[turn++ % chores.length] ?? chores[0];
    await to.finish(await from.delegate(to, title));
  }
  await routine?.(finishOne);

  const endpoint = await frontend.delegate(backend, "Add POST /orders/{id}/refunds");
  await backend.start(endpoint);
  const migration = await backend.delegate(migrator, "Allow partial refunds in the schema", {
    description: "Add an `amount` and an optional `reason` to **refunds**. Keep the migration reversible.",
    parent_task: endpoint.id,
    source: { branch: "refunds", commit: "9f2c41d7be03a6c1", unpushed: false },
  });
  await migrator.start(migration);
  await migrator.update(migration, { note: "The migration is written. Running the tests." });
  const patch = (await hub.upload("refunds.patch", PATCH)).id;
  await migrator.finish(migration, RESULT, {
    change: {
      base: "9f2c".repeat(10),
      head: "41d7".repeat(10),
      branch: "agent-bridge/refunds",
      files_changed: 2,
      insertions: 5,
      deletions: 3,
      patch,
      check: "passed",
    },
    verification: {
      check: { by: "make test", is_good: true, text: "\x1b[32m252 passed\x1b[0m in 8.1s" },
      review: { by: "Claude Code", is_good: true, text: "The constraint matches the check in `refund`." },
    },
    ran_with: { provider: "codex", model: "gpt-5.5" },
    usage: { input_tokens: 48_210, output_tokens: 3120, cost_usd: 0.19 },
  });

  const upgrade = await frontend.delegate(tester, "Run the suite on Safari 18");
  await tester.update(upgrade, { status: "FAILED", result: "This machine has no WebKit." });
  await frontend.call("task.delegate", { title: upgrade.title, repeats: upgrade.id, provider: "claude" });
  const backfill = await backend.delegate(migrator, "Backfill refund amounts", {
    depends_on: [migration.id],
  });
  await migrator.start(backfill);
  await migrator.log(backfill, [
    ["status", "Codex starts on the task."],
    ["text", "I will count the refunds that have no amount first."],
    ["tool", "psql staging -c 'SELECT count(*) FROM refunds WHERE amount IS NULL'"],
    ["output", " count"],
    ["output", " 18204"],
    ["tool", "make backfill DRY=1"],
    ["output", "\x1b[1mChecking\x1b[0m 18,204 rows"],
    ["stderr", "warning: 3 refunds have no order"],
    ["approval", "May it run this command? make backfill ENV=staging"],
  ]);
  await migrator.update(backfill, { usage: { input_tokens: 9120, output_tokens: 480, cost_usd: 0.04 } });
  await migrator.ask(backfill, "May it run this command?\n\n```\nmake backfill ENV=staging\n```", "approval");
  const form = await hub.delegate({ to_agent: frontend.id, title: "Build the refund form" });
  await frontend.ask(form, "Should a refund above the order's total be blocked, or only warned about?");
  await tester.start(await frontend.delegate(tester, "Cover refunds end to end"));
  await backend.delegate(reviewer, "Review the refunds endpoint", { depends_on: [endpoint.id] });
  writer.leave();

  return { backend, frontend, endpoint, migration, upgrade, backfill, form };
}
