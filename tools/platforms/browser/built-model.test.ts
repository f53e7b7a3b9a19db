import { cpSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import * as esbuild from "esbuild";
import type { Browser } from "playwright-core";
import * as vite from "vite";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { launchChromium, serve } from "../chromium.mjs";
import { folderWith } from "../test/folders.js";
import { expectResultOf, filesOf, HELPERS, MODELS, type Model, STATIC } from "../test/models.js";

interface Outcome {
  readonly numbers: number[];
  readonly threads: number;
}

const PAGE = ["index.html", '<!doctype html><script type="module" src="./main.js"></script>'] as const;

/** Declares `outcomeOf`. Several runs give workers the time to take part. */
const running = ({ args }: Model) => `import { load } from "./index.js";
  ${HELPERS}
  async function outcomeOf(options) {
    const model = await load(options);
    for (let i = 0; i < 20; i++) model.run(${args});
    return { numbers: flatten(model.run(${args})), threads: model.threads };
  }`;

let browser: Browser;
beforeAll(async () => {
  browser = await launchChromium();
}, 60_000);
afterAll(() => browser.close());

/** What the page leaves in `outcome`. */
async function visit<A = Outcome>(folder: string, options = {}): Promise<A> {
  const [server, page] = [await serve(folder, options), await browser.newPage()];
  onTestFinished(() => page.close().then(server.close));
  const failure = new Promise<never>((_, reject) => page.on("pageerror", reject));
  await Promise.race([page.goto(server.url), failure]);
  return Promise.race([page.evaluate<A>("globalThis.outcome"), failure]);
}

const pageFor = async (model: Model) =>
  folderWith(await filesOf(model), [PAGE, ["main.js", `${running(model)}; globalThis.outcome = outcomeOf();`]]);

describe.each(MODELS)("$name", (model) => {
  test("runs after Vite has bundled it", async () => {
    const root = await pageFor(model);
    await vite.build({ root, configFile: false, logLevel: "warn" });
    await expectResultOf(model, (await visit(join(root, "dist"), { isolated: true })).numbers);
  });

  test.each(["esm", "iife"] as const)(
    "runs minified by esbuild as %s, on a page that is not isolated",
    async (format) => {
      const root = await pageFor(model);
      const outdir = join(root, "dist");
      await esbuild.build({
        entryPoints: [join(root, "main.js")],
        outdir,
        bundle: true,
        minify: true,
        format,
        logLevel: "error",
      });
      for (const name of ["index.html", "model.wasm", "weights.bin"]) cpSync(join(root, name), join(outdir, name));
      const { numbers, threads } = await visit(outdir);
      expect(threads).toBe(1);
      await expectResultOf(model, numbers);
    },
  );

  test.each([true, false])("runs in an AudioWorklet, from bytes (isolated: %s)", async (isolated) => {
    const worklet = `${running(model)}
      registerProcessor("model", class extends AudioWorkletProcessor {
        constructor({ processorOptions }) {
          super();
          outcomeOf(processorOptions).catch(String).then((outcome) => this.port.postMessage(outcome));
        }
        process() { return true; }
      });`;
    const main = `globalThis.outcome = (async () => {
      const bytes = async (name) => (await fetch(name)).arrayBuffer();
      const context = new OfflineAudioContext(1, 128, 8000);
      await context.audioWorklet.addModule("worklet.js");
      const processorOptions = { wasm: await bytes("model.wasm"), weights: await bytes("weights.bin") };
      const { port } = new AudioWorkletNode(context, "model", { processorOptions });
      return new Promise((resolve) => (port.onmessage = ({ data }) => resolve(data)));
    })();`;
    const folder = folderWith(await filesOf(model), [PAGE, ["main.js", main], ["worklet.js", worklet]]);
    const outcome = await visit(folder, { isolated });
    expect(outcome).toMatchObject({ threads: 1 });
    await expectResultOf(model, outcome.numbers);
  });
});

const severalIfPossible = () => expect.toSatisfy((threads: number) => threads > 1 || availableParallelism() === 1);

test("an isolated page uses threads", async () => {
  const { numbers, threads } = await visit(await pageFor(STATIC), { isolated: true });
  expect(threads).toEqual(severalIfPossible());
  await expectResultOf(STATIC, numbers);
});

test("a page whose policy forbids workers runs on one thread", async () => {
  const headers = { "Content-Security-Policy": "script-src 'self' 'wasm-unsafe-eval'; worker-src 'none'" };
  const { numbers, threads } = await visit(await pageFor(STATIC), { isolated: true, headers });
  expect(threads).toBe(1);
  await expectResultOf(STATIC, numbers);
});

test.each([true, false])("a Web Worker runs it (isolated: %s)", async (isolated) => {
  const worker = `${running(STATIC)}; outcomeOf().catch(String).then(postMessage);`;
  const main = `const worker = new Worker(new URL("./worker.js", import.meta.url), { type: "module" });
    globalThis.outcome = new Promise((resolve) => (worker.onmessage = ({ data }) => resolve(data)));`;
  const root = folderWith(await filesOf(STATIC), [PAGE, ["main.js", main], ["worker.js", worker]]);
  await vite.build({ root, configFile: false, logLevel: "warn" });
  const outcome = await visit(join(root, "dist"), { isolated });
  expect(outcome).toMatchObject({ threads: isolated ? severalIfPossible() : 1 });
  await expectResultOf(STATIC, outcome.numbers);
});

test("the compiler itself, minified, compiles and builds on a page", async () => {
  const contents = `import { build, compile } from "residua";
    ${HELPERS}
    globalThis.outcome = (async () => {
      const source = ${JSON.stringify(STATIC.source)};
      const constants = { filters: wave(1, 20, 3, 3, 3), mix: wave(2, 64, 20, 1, 1), head: wave(3, 7, 64) };
      const builds = [await build(source, { constants }), await build(source, { constants, target: "c" })];
      return {
        numbers: flatten((await compile(source, { constants })).run(${STATIC.args})),
        files: builds.flatMap(({ files }) => [...files.keys()]).length,
        refusal: await compile(source, { target: "c" }).catch(String),
      };
    })();`;
  const folder = folderWith([PAGE]);
  const stdin = { contents, resolveDir: import.meta.dirname };
  await esbuild.build({ stdin, outfile: join(folder, "main.js"), bundle: true, minify: true, format: "esm" });
  const outcome = await visit(folder, { isolated: true });
  expect(outcome).toMatchObject({ files: 8, refusal: expect.stringContaining("runs only in Node") });
  await expectResultOf(STATIC, outcome.numbers);
});
