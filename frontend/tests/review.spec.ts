import { audit } from "./rig/audit.ts";
import { button, card, dialog, expect, field, panel, test } from "./rig/fixtures.ts";

const EDIT = "sed -i 's/item.price/item.cost/' src/cart.py";

test("a change is found, read, commented on, revised and merged", async ({ page, hub, project }) => {
  await project.start("--check", "echo 3 passed", "--land", "merge");
  await page.goto("/#/needs-you");
  const first = await project.run("Count costs", EDIT);
  await expect(page).toHaveTitle(/^\(1\)/);
  await panel(page, "Ready to review").getByRole("link", { name: "Count costs" }).click();

  const diff = panel(page, "Diff");
  await expect(diff.locator("mark")).toHaveText(["price", "cost"]);
  await expect(diff.locator(".hljs-keyword").first()).toHaveText("def");
  await expect(panel(page, "Change")).toContainText(
    `${first.change?.base.slice(0, 12) ?? ""}, the project's branch`,
  );
  await page.getByText("Check passed", { exact: true }).click();
  await expect(page.getByText("3 passed", { exact: true }).first()).toBeVisible();

  await button(page, "Comment on line 3 of src/cart.py").click();
  await page.keyboard.type("Round it.");
  await page.reload();
  await button(page, "Side by side").click();
  await expect(field(page, "Comment on src/cart.py:3")).toHaveValue("Round it.");
  await diff.press("Enter");
  for (const key of ["ArrowDown", "ArrowDown", "Enter"]) await page.keyboard.press(key);
  await page.keyboard.type("Or in euros?");
  await audit(page, field(page, "Comment on src/cart.py:2"));
  await button(page, "Follow up").click();

  await expect(panel(page, "Thread").getByRole("link")).toHaveText([
    "Count costs",
    'Address the review of "Count costs"',
  ]);
  await expect(panel(page, "Changed files")).toHaveText(/^\s*asked.txt\s*\+\d+$/);
  await expect(diff).toContainText(/src\/cart.py:2.*# In cents.*Or in euros\?.*src\/cart.py:3.*Round it\./);
  await button(page, "Whole change").click();
  await expect(panel(page, "Changed files")).toContainText(/asked.txt.*src\/cart.py/);
  await expect(page).toHaveTitle(/^\(1\)/);

  await button(page, "Merge into main").click();
  await expect(dialog(page)).toContainText("Nothing is pushed");
  await button(dialog(page), "Merge").click();
  await expect(page.getByRole("status", { name: "Landing" })).toContainText("into main, which is now at");
  expect(await project.shell("grep -c cost src/cart.py; git status --short")).toBe(
    "1\n M notes.txt\n?? todo",
  );
  expect((await hub.task(first.id)).change?.review).toBe("landed");
  await expect(page).toHaveTitle("Task · Agent Bridge");
});

test("a merge that cannot be made says why, and a change can be dismissed", async ({ page, project }) => {
  await project.start("--land", "merge");
  await page.goto(`/#/tasks/${(await project.run("Edit the notes", "echo theirs >> notes.txt")).id}`);
  await expect(button(page, "Open pull request")).toBeHidden();
  await button(page, "Merge into main").click();
  await button(dialog(page), "Merge").click();
  await expect(page.getByRole("status", { name: "Landing" })).toContainText("uncommitted edits in notes.txt");

  await button(page, "Merge into main").click();
  await project.shell("git switch -qc spike");
  await expect(button(page, "Merge into spike")).toBeAttached();
  await button(dialog(page), "Merge").click();
  await expect(dialog(page).getByRole("alert")).toContainText("is on spike now, and not on main");
  await page.keyboard.press("Escape");

  await button(page, "Dismiss").click();
  await expect(page).toHaveTitle("Task · Agent Bridge");
});

test("a pull request is opened by the worker", async ({ page, project }) => {
  await project.start("--land", "pr");
  // This stands for GitHub, and like `gh` it reads the body before it ends.
  // The real `gh` is tested with the command `pr`.
  await project.shell(`mkdir ~/bin; echo 'cat > /dev/null; [ $2 = list ] || echo https://example.com/pull/7' | sed '1i#!/bin/sh' > ~/bin/gh; chmod +x ~/bin/gh
    git init -q --bare ~/origin; git remote add origin ~/origin; git push -qu origin main`);
  const { id } = await project.run("Count costs", EDIT);
  await page.goto(`/#/tasks/${id}`);
  await button(page, "Open pull request").click();
  await button(dialog(page), "Open pull request").click();
  await expect(page.getByRole("link", { name: "https://example.com/pull/7" })).toBeVisible();
  expect(await project.shell(`git -C ~/origin log -1 --format=%s agent-bridge/${id}`)).toBe("Count costs");
});

test("binary, renamed, huge, minified and oddly named files each get a view", async ({ page, project }) => {
  await project.start();
  const script = String.raw`head -c 5000 /dev/urandom > a.png; seq 5000 > b.csv; seq 9000 | tr -d '\n' > c.min.js
    printf 'x = "\xe2\x80\xae<i>"\r\n' > 'größe 大.py'; git mv old-name.txt new-name.txt; chmod +x src/cart.py`;
  await page.goto(`/#/tasks/${(await project.run("Tidy up", script)).id}`);
  const diff = panel(page, "Diff");
  await expect(diff.locator(".heading")).toHaveText([
    /a.png\s*New · Binary/,
    /b.csv\s*New · Large\s*\+5,000/,
    /c.min.js\s*New · Very long lines/,
    /größe 大.py\s*New/,
    /new-name.txt\s*Renamed from old-name.txt/,
    /src\/cart.py\s*Executable/,
  ]);
  await expect(diff.getByRole("insertion")).toHaveText([String.raw`x = "\u{202e}<i>"`]);
  await diff.getByRole("button", { name: /^c.min.js/ }).click();
  await expect(diff).toContainText("more characters");
  await diff.getByRole("button", { name: /^b.csv/ }).click();
  await panel(page, "Changed files").getByRole("button", { name: "größe" }).click();
  await expect(diff.getByText("Renamed from")).toBeInViewport();
});

test("attempts are compared side by side, with their diffs", async ({ page, project }) => {
  await project.start("--check", "test ! -e broken", "--fix-rounds", "0");
  const { id } = await project.run("Count costs", `${EDIT}; [ -e ~/tried ] || touch broken ~/tried`);
  await page.goto(`/#/tasks/${id}`);
  await button(page, "Run again").click();
  await button(dialog(page), "Run again").click();
  await expect(card(page, "Attempt 1")).toContainText(/Failed.*Check failed.*2 files.*Time\d/);
  await expect(card(page, "Attempt 2")).toContainText(/Done.*Checked.*1 file/);
  await button(page, "Compare diffs").click();
  await expect(panel(page, "Changes of attempt 1")).toContainText("broken");
  await expect(panel(page, "Changes of attempt 2")).toContainText("item.cost");
});
