import { emitWasm } from "@residua/codegen-wasm";
import { eq, int, type LoopFunction, literal, load, StatementBuilder, variable, WORKSPACE } from "@residua/ir-core";
import { createWasmMachine } from "@residua/runtime";
import { compile, type Tensor } from "residua";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { evaluate, expectResultOf, STATIC, SYMBOLIC, wave } from "./models.js";
import { inProcess } from "./processes.js";

const { source, constants } = STATIC;
const numbersOf = (value: unknown) => evaluate<number[]>("flatten(value)", value);

describe.each(["wasm", "c"] as const)("%s", (target) => {
  test("programs take turns with the threads, and their results do not depend on how many there are", async () => {
    const programs = await Promise.all([1, 2, 3].map((threads) => compile(source, { target, constants, threads })));
    expect(programs.map(({ threads }) => threads)).toEqual([1, 2, 3]);
    const args = evaluate<never>(STATIC.args);
    const expected = programs[0]!.run(args);
    await expectResultOf(STATIC, numbersOf(expected));
    for (let round = 0; round < 12; round++) {
      for (const program of programs) for (let i = 0; i < 10; i++) expect(program.run(args)).toEqual(expected);
      // Long enough for the workers to fall asleep.
      await new Promise((resolve) => setTimeout(resolve, 5));
      if (round === 8) programs.pop()!.dispose();
    }
  });

  test("a task can take more arguments than a cache line holds", async () => {
    const names = Array.from({ length: 14 }, (_, i) => `%x${i}`);
    const sum = `def @main(${names.map((name) => `${name}: Tensor[(n), float32]`)}) { exp(${names.join(" + ")}) }`;
    const [one, three] = await Promise.all([1, 3].map((threads) => compile(sum, { target, threads })));
    const args = names.map((_, i) => wave(i, 50_000));
    const bits = (result: unknown) => Buffer.from((result as Tensor).data.buffer);
    const expected = bits(one!.run(args));
    expect(three!.threads).toBe(3);
    for (let i = 0; i < 50; i++) expect(bits(three!.run(args)).equals(expected)).toBe(true);
  });

  test("idle threads sleep, and do not keep the process alive", async () => {
    const becameIdle = await inProcess<boolean>(`
      const program = await compile(source, { target: "${target}", constants, threads: 2 });
      for (let i = 0; i < 200; i++) program.run(args);
      for (let tries = 0; tries < 100; tries++) {
        const before = process.cpuUsage();
        await new Promise((resolve) => setTimeout(resolve, 200));
        const { user, system } = process.cpuUsage(before);
        if (user + system < 5000) return true;
      }
      return false;`);
    expect(becameIdle).toBe(true);
  });

  test("it works inside a worker, which can then be stopped", async () => {
    const numbers = await inProcess<number[]>(`
      const { Worker } = await import("node:worker_threads");
      const workerData = [import.meta.resolve("residua"), source, { target: "${target}", constants, threads: 2 }, args];
      const worker = new Worker(\`const { workerData: [url, source, options, args], parentPort } = require("worker_threads");
        import(url).then(async ({ compile }) => parentPort.postMessage((await compile(source, options)).run(args)));
        setInterval(() => {}, 1000);\`, { eval: true, workerData, execArgv: [] });
      const result = await new Promise((resolve) => worker.on("message", resolve));
      await worker.terminate();
      return flatten(result);`);
    await expectResultOf(STATIC, numbers);
  });

  test("views outlive the growth of memory", async () => {
    const program = await compile(SYMBOLIC.source, { target, constants: SYMBOLIC.constants });
    const call = program.bind(evaluate<Tensor[]>(SYMBOLIC.args));
    program.run([wave(0, 100_000, 5), wave(0, 100_000, 1), 1]);
    expect((call.args as Tensor[])[0]).toEqual(wave(0, 6, 5));
    await expectResultOf(SYMBOLIC, numbersOf(call.run()));
  });
});

test("a worker that traps does not leave the caller waiting", () => {
  const [task, thread] = [variable("task"), variable("thread")];
  const flag = load("int32", WORKSPACE, int(0));
  const work = new StatementBuilder();
  // The caller holds on to its task until a worker has taken the other.
  work.if(
    eq(thread, 0),
    () => work.while(eq(flag, 0), () => work.call("pause", [])),
    () => {
      work.store(WORKSPACE, 0, literal("int32", 1));
      work.store(WORKSPACE, 2 ** 28, flag);
    },
  );
  const functions: LoopFunction[] = [
    { name: "pause", params: [], results: [], body: [{ kind: "clock", result: variable("now", "float64") }] },
    { name: "work", params: [task, thread], results: [], body: work.statements },
    { name: "main", params: [], results: [], body: [{ kind: "parallel", name: "work", count: int(2), args: [] }] },
  ];
  const image = emitWasm({ functions, exports: ["main"], threads: 2, constantBytes: 0, workspaceBytes: 64 });
  expect(createWasmMachine(image).entry("main")).toThrow("the compiled code failed");
});

test("wasm runs on one thread where shared memory is refused", async () => {
  const { Memory } = WebAssembly;
  const spy = vi.spyOn(WebAssembly, "Memory").mockImplementation(function refusingShared(limits) {
    if (limits.shared) throw new RangeError("out of memory");
    return new Memory(limits);
  });
  onTestFinished(() => spy.mockRestore());
  for (const model of [STATIC, SYMBOLIC]) {
    const program = await compile(model.source, { constants: model.constants, threads: 2 });
    expect(program.threads).toBe(1);
    await expectResultOf(model, numbersOf(program.run(evaluate(model.args))));
  }
});

test("C keeps denormals unless told otherwise, and leaves the caller's arithmetic as it was", async () => {
  const half = "def @main(%x: float64) { %x * 0.5f64 }";
  const [keeping, flushing] = await Promise.all(
    [false, true].map((flushDenormals) => compile(half, { target: "c", flushDenormals })),
  );
  const tiny = Number("1e-310");
  expect([flushing!.run([tiny]), keeping!.run([tiny]), tiny * 2]).toEqual([0, 5e-311, 2e-310]);
});

test("C for a processor that this machine is not is refused by name", async () => {
  const cpu = process.arch === "arm64" ? "avx2" : "neon";
  await expect(compile(source, { target: "c", cpu })).rejects.toThrow(`code for the cpu ${cpu} cannot run`);
});
