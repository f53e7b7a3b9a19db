import { fileURLToPath } from "node:url";
import { test as base, expect, type Locator, type Page } from "@playwright/test";
import { launchChromium, serve } from "@residua/platform-tests/chromium";

export const sampleFile = (name: string): string =>
  fileURLToPath(new URL(`../../../packages/residua/test/files/${name}`, import.meta.url));

export class Playground {
  readonly editor: Locator;
  readonly result: Locator;
  readonly stage: Locator;
  readonly gallery: Locator;

  constructor(readonly page: Page) {
    this.editor = page.getByRole("textbox", { name: "Program" });
    this.result = page.getByRole("region", { name: "Result" });
    this.stage = page.getByRole("tabpanel");
    this.gallery = page.getByLabel("Examples and drafts");
  }

  button(name: string | RegExp): Locator {
    return this.page.getByRole("button", { name, exact: true });
  }

  show(name: string): Promise<void> {
    return this.page.getByRole("tab", { name, exact: true }).click();
  }

  open(...names: string[]): Promise<void> {
    return this.page.getByLabel("Open an ONNX model").setInputFiles(names.map(sampleFile));
  }

  async write(program: string): Promise<void> {
    await this.editor.press("ControlOrMeta+a");
    await this.page.keyboard.insertText(program);
  }
}

/** The built site, from a plain static server. Every test also holds it to no uncaught error, and no request elsewhere. */
export const test = base.extend<{ playground: Playground }, { isolated: boolean; site: string }>({
  isolated: [false, { option: true, scope: "worker" }],
  browser: [
    async ({ browserName: _ }, use) => {
      const browser = await launchChromium();
      await use(browser);
      await browser.close();
    },
    { scope: "worker" },
  ],
  site: [
    async ({ isolated }, use) => {
      const server = await serve(fileURLToPath(new URL("../dist", import.meta.url)), { isolated });
      await use(server.url);
      server.close();
    },
    { scope: "worker" },
  ],
  async playground({ page, site }, use) {
    const faults: string[] = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("request", (request) => {
      if (
        request.method() !== "GET" ||
        !request
          .url()
          .replace(/^blob:/, "")
          .startsWith(site)
      )
        faults.push(request.url());
    });
    await page.goto(site);
    await use(new Playground(page));
    expect(faults).toEqual([]);
  },
});
