// V8 takes seconds to optimise ONNX Runtime's wasm, which reads too slow until then.
const WARM_UP_MS = { "onnxruntime-web": 2500, default: 700 };
const TIMED_MS = 1000;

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

/** `prepare` imports the engine, loads a model and gives the function that runs it. It works in Node and on a page. */
export async function timeEngine(engine, prepare) {
  const start = performance.now();
  const run = await prepare();
  const [output] = Object.values(await run());
  const firstMs = performance.now() - start;
  await medianMs(run, WARM_UP_MS[engine] ?? WARM_UP_MS.default);
  return { ms: await medianMs(run, TIMED_MS), firstMs, output: [...output.data.subarray(0, 2000)] };
}
