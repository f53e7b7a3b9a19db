// chromium.mjs [FILE.onnx=1x3x224x224]...: times models on a page's main thread beside onnxruntime-web, compiled there
// and built beforehand: on one thread where the page is not cross-origin isolated, and on two where it is.
import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { launchChromium, serve } from "@residua/platform-tests/chromium";
import * as esbuild from "esbuild";
import { build } from "residua";
import { MODELS, modelBytes } from "./models.mjs";
import { checkAgreement, installPeers, PEERS } from "./peers.mjs";

const given = process.argv.slice(2).map((argument) => {
  const [name, shape] = argument.split("=");
  return { name, shape: shape.split("x").map(Number), bytes: readFileSync(name) };
});
const own = () =>
  ["MobileNetV2", "ResNet-18"].map((name) => ({ name, shape: MODELS[name][0], bytes: modelBytes(name) }));

const folder = mkdtempSync(join(tmpdir(), "residua-bench-"));
symlinkSync(join(installPeers(), "node_modules", PEERS.wasm, "dist"), join(folder, "peer"));
writeFileSync(join(folder, "index.html"), '<!doctype html><script type="module" src="page.js"></script>');
const entryPoints = [join(import.meta.dirname, "page.mjs")];
await esbuild.build({ entryPoints, outdir: folder, bundle: true, splitting: true, minify: true, format: "esm" });
const browser = await launchChromium();

async function measure(engine, shape, threads) {
  const [server, page] = [await serve(folder, { isolated: threads > 1 }), await browser.newPage()];
  await page.goto(server.url);
  const measured = await page.evaluate((args) => globalThis.measure(...args), [engine, shape, threads]);
  await page.close();
  server.close();
  return measured;
}

try {
  console.log(`Chromium ${browser.version()}. Median ms, and ms to the first result.\n`);
  console.log(`| Model | Threads | ${PEERS.wasm} | Compiled | Built |\n| --- | --: | --: | --: | --: |`);
  for (const { name, shape, bytes } of given.length > 0 ? given : own())
    for (const threads of [1, 2]) {
      writeFileSync(join(folder, "model.onnx"), bytes);
      mkdirSync(join(folder, `built-${threads}`), { recursive: true });
      for (const [file, contents] of (await build(bytes, { threads })).files)
        writeFileSync(join(folder, `built-${threads}`, file), contents);
      const show = ({ ms, firstMs }) => `${ms.toPrecision(3)}, ${Math.round(firstMs)}`;
      const peer = await measure(PEERS.wasm, shape, threads);
      const cells = [name, threads, show(peer)];
      for (const engine of ["compiled", "built"]) {
        const ours = await measure(engine, shape, threads);
        checkAgreement(`${name} (${engine})`, ours, peer);
        cells.push(`${show(ours)} (${(peer.ms / ours.ms).toFixed(1)}x)`);
      }
      console.log(`| ${cells.join(" | ")} |`);
    }
} finally {
  await browser.close();
  rmSync(folder, { recursive: true });
}
