import { mkdirSync } from "node:fs";
import { button, card, connection, expect, field, panel, test } from "./rig/fixtures.ts";
import { freePort, startNginx } from "./rig/nginx.ts";
import { assembleTeam } from "./rig/team.ts";

for (const [treatment, upstreamPath] of Object.entries({ "passes on": "", strips: "/" })) {
  test(`it works behind nginx that ${treatment} a path prefix`, async ({ page, hub }, { outputDir }) => {
    const port = await freePort();
    const publicUrl = `http://127.0.0.1:${port}/bridge`;
    await hub.crash();
    await hub.start("--public-url", publicUrl);
    mkdirSync(outputDir, { recursive: true });
    const stopNginx = startNginx(outputDir, port, hub.url + upstreamPath);
    try {
      await expect(async () => {
        expect((await fetch(`${publicUrl}/health`)).status).toBe(200);
      }).toPass({ timeout: 30_000 });

      await page.goto(`${publicUrl}#token=${await hub.token("desk", "operator")}`);
      await expect(panel(page, "Getting started")).toContainText("agent-bridge join");
      await expect(page).toHaveURL(`${publicUrl}/#/`);

      const { form, migration } = await assembleTeam(hub);
      await field(page, "Your answer").fill("Blocked.");
      await button(page, "Answer").click();
      await expect(card(page, form.title)).toBeHidden();
      expect((await hub.task(form.id)).status).toBe("IN_PROGRESS");

      await page.goto(`${publicUrl}/#/tasks/${migration.id}`);
      await page.reload();
      await expect(page.getByRole("insertion")).toHaveCount(5);

      await hub.crash();
      await expect(connection(page)).toHaveText("Reconnecting");
    } finally {
      await stopNginx();
    }
  });
}
