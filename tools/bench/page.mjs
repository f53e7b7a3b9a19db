// What chromium.mjs runs on a page.
import { countOf, randomFloats } from "./random.mjs";
import { timeEngine } from "./timing.mjs";

const modelBytes = async () => new Uint8Array(await (await fetch("model.onnx")).arrayBuffer());
const imported = (path) => import(new URL(path, location.href).href);

const ENGINES = {
  async compiled(input, threads) {
    const program = await (await import("residua")).compile(await modelBytes(), { threads });
    return () => program.run([input]);
  },
  async built(input, threads) {
    const program = await (await imported(`built-${threads}/index.js`)).load();
    return () => program.run([input]);
  },
  async "onnxruntime-web"({ dtype, data, shape }, threads) {
    const ort = await imported("peer/ort.wasm.min.mjs");
    ort.env.wasm.numThreads = threads;
    const session = await ort.InferenceSession.create(await modelBytes(), { logSeverityLevel: 4 });
    return () => session.run({ [session.inputNames[0]]: new ort.Tensor(dtype, data, shape) });
  },
};

globalThis.measure = (engine, shape, threads) => {
  const input = { dtype: "float32", shape, data: randomFloats(countOf(shape), 1.7, -2) };
  return timeEngine(engine, () => ENGINES[engine](input, threads));
};
