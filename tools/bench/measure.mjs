// measure.mjs ENGINE THREADS MODEL SHAPE PEERS: times one engine on one model, in a process of its own, and prints JSON.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { countOf, randomFloats } from "./random.mjs";

// V8 takes seconds to optimise ONNX Runtime's wasm, which reads too slow until then.
const WARM_UP_MS = { "onnxruntime-web": 2500, default: 700 };
const TIMED_MS = 1000;

const [engine, threadCount, path, shapeText, peers] = process.argv.slice(2);
const threads = Number(threadCount);
const shape = JSON.parse(shapeText);
const data = randomFloats(countOf(shape), 1.7, -2);

async function ours(bytes) {
  const { compile } = await import("residua");
  const program = await compile(bytes, { target: engine, threads });
  return () => program.run([{ dtype: "float32", shape, data }]);
}

async function theirs(bytes) {
  const ort = createRequire(join(peers, "index.js"))(engine);
  ort.env.wasm.numThreads = threads;
  const session = await ort.InferenceSession.create(bytes, { intraOpNumThreads: threads, logSeverityLevel: 4 });
  return () => session.run({ x: new ort.Tensor("float32", data, shape) });
}

async function medianMs(run, duration) {
  const times = [];
  for (const end = performance.now() + duration; times.length < 3 || performance.now() < end; ) {
    const start = performance.now();
    const result = run();
    if (result instanceof Promise) await result;
    times.push(performance.now() - start);
  }
  return times.sort((a, b) => a - b)[times.length >> 1];
}

const bytes = readFileSync(path);
const start = performance.now();
const run = await (engine.startsWith("onnxruntime") ? theirs : ours)(bytes);
const [output] = Object.values(await run());
const firstMs = performance.now() - start;
await medianMs(run, WARM_UP_MS[engine] ?? WARM_UP_MS.default);
const ms = await medianMs(run, TIMED_MS);
const peakMb = process.resourceUsage().maxRSS / 1024;
process.stdout.write(JSON.stringify({ ms, firstMs, peakMb, output: [...output.data.subarray(0, 2000)] }), () =>
  process.exit(),
);
