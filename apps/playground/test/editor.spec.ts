import { readdirSync, readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { expect } from "@playwright/test";
import { test } from "./playground.js";

test("the whole site is under 600 kB gzipped", () => {
  const files = readdirSync(new URL("../dist", import.meta.url), { recursive: true, withFileTypes: true }).filter(
    (entry) => entry.isFile(),
  );
  const sizes = files.map(({ parentPath, name }) => gzipSync(readFileSync(`${parentPath}/${name}`)).length);
  expect(sizes.reduce((sum, size) => sum + size)).toBeLessThan(600_000);
});

test("typing gives results, errors, completions and types", async ({ playground, page }) => {
  const { editor, result } = playground;
  await expect(result).toContainText("1024");
  await playground.write("");
  await editor.pressSequentially("def @main() { 6 * 7 }");
  await expect(result).toContainText("42");

  await playground.write("def @main(%x: Tensor[(3), float32]) {\n  relu(%x)\n}");
  await expect(result).toContainText("there is no operator relu");
  await expect(result).not.toContainText("42");
  await expect(page.locator(".cm-lintRange-error")).toHaveText("relu");

  await playground.button("line 2:3").click();
  await page.keyboard.type("nn.rel");
  await page.getByRole("option", { name: /^nn.relu ?\(x\)/ }).click();
  await expect(page.locator(".cm-lintRange-error")).toHaveCount(0);
  await expect(page.getByLabel("Argument x")).toHaveValue("[1.5, 2, 2.5]");
  await editor.getByText("nn.relu").hover();
  await expect(page.locator(".type-tip")).toHaveText("Tensor[(3), float32]");

  await page.getByLabel("Argument x").fill("[-1, 0, 7]");
  await expect(result.getByRole("cell")).toHaveText(["0", "0", "7"]);
  await page.getByLabel("Argument x").fill("[1, oops");
  await expect(page.getByLabel("Argument x")).toHaveAttribute("aria-invalid", "true");
});

test("a link holds the program and its settings, and no draft is lost to it or to an example", async ({
  playground,
  page,
}) => {
  const { editor, gallery, result } = playground;
  await playground.write("// <img src=x> ☃\ndef @main(%k: int32) { %k * 11 }");
  await page.getByLabel("Argument k").fill("9");
  await page.getByLabel("Fusion").uncheck();
  await playground.button("Share").click();
  const link = await page.getByLabel("Link", { exact: true }).inputValue();
  expect(link).toContain("#v1:");
  await page.getByLabel("Fusion").check();

  await playground.write("def @main() { 12345 }");
  await gallery.selectOption("Tree-LSTM");
  await page.reload();
  await expect(result).toContainText("12345");

  await page.goto(link);
  await expect(result).toContainText("99");
  await expect(editor).toContainText("<img src=x> ☃");
  await expect(page.getByLabel("Fusion")).not.toBeChecked();
  await playground.write("def @main() { 777 }");
  await gallery.selectOption((await gallery.locator("option").last().getAttribute("value"))!);
  await expect(result).toContainText("12345");

  await page.goto(link.slice(0, -20));
  await expect(page.getByRole("alert")).toContainText("damaged");
  await page.goto(link.replace("#v1", "#v2"));
  await expect(page.getByRole("alert")).toContainText("format 2");
  await expect(result).toContainText("12345");
});

test("the keyboard reaches the stages, the theme is kept, and a phone needs no sideways scrolling", async ({
  playground,
  page,
}) => {
  await page.getByRole("tab", { name: "Residual" }).press("ArrowLeft");
  await expect(page.getByRole("tab", { name: "Unfolding", selected: true })).toBeFocused();
  await playground.button(/dark theme/).press("Enter");
  await page.setViewportSize({ width: 360, height: 740 });
  await page.reload();
  await expect(page.locator("html")).toHaveCSS("color-scheme", "dark");
  await playground.gallery.selectOption("Tree-LSTM");
  await expect(playground.result.getByRole("cell")).toHaveCount(16);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
});
