// measure.mjs ENGINE THREADS MODEL SHAPE PEERS: times one engine on one model, in a process of its own, and prints JSON.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { countOf, randomFloats } from "./random.mjs";
import { timeEngine } from "./timing.mjs";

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

const bytes = readFileSync(path);
const measured = await timeEngine(engine, () => (engine.startsWith("onnxruntime") ? theirs : ours)(bytes));
const peakMb = process.resourceUsage().maxRSS / 1024;
process.stdout.write(JSON.stringify({ ...measured, peakMb }), () => process.exit());
