import { ABI_VERSION, alignUp, type Description, ENTRY, HEADER } from "./abi.js";
import { ResiduaError } from "./error.js";
import type { Machine } from "./machine/machine.js";
import { type BoundCall, disposable, type Program, refuseDisposed } from "./program.js";
import { type Stretch, Stretches } from "./stretches.js";
import { checkArguments, laidOutAs } from "./values/check.js";
import { Memory } from "./values/memory.js";
import { copyTensors, createResultNamer, createResultReader } from "./values/read.js";
import { refillArguments } from "./values/refill.js";
import type { Arguments, Result, Tensor, Value } from "./values/value.js";
import { writeArguments } from "./values/write.js";

/** Arguments in memory. */
interface Resident extends Stretch {
  readonly values: readonly Value[];
  /** Views of the result, where it is stable. */
  result: Value | undefined;
}

/** Runs the code that `description` describes, on a machine that holds it and its constants. */
export function createProgram(machine: Machine, description: Description): Program {
  if (description.version !== ABI_VERSION)
    throw new ResiduaError(`expected a program of format version ${ABI_VERSION}, got ${description.version}`);
  const { signature, usesHeap, stableResult } = description;
  const names = signature.params.map((param) => param.name);
  const memory = new Memory(machine);
  const { workspace } = memory;
  const entry = machine.entry(ENTRY);
  const readResult = createResultReader(memory, signature);
  const named = createResultNamer(signature);

  // Bound calls lie above the program's own memory. The arguments of `run` and the heap come after them all.
  const bound = new Stretches(workspace + alignUp(description.workspaceBytes));
  const boundElements = new WeakSet<Tensor["data"]>();
  let lastRun: Resident | undefined;
  let current: Resident | undefined;
  // The heap of a bound run holds its result, which lasts until the next run and may be among that run's arguments.
  let lentUntil = 0;
  let lent: Stretch | undefined;
  let disposed = false;

  function failure(): ResiduaError {
    const { reason, span, details } = description.failures[memory.word(workspace + HEADER.failure)]!;
    const values = memory.view("float64", workspace + HEADER.details, details.length);
    const shown = details.map((name, i) => `${name} is ${values[i]}`).join(", ");
    return new ResiduaError(shown ? `${reason} (${shown})` : reason, span);
  }

  function execute(resident: Resident): void {
    if (resident !== current) {
      if (lent) bound.free(lent);
      [current, lent] = [resident, undefined];
      memory.setPointer(workspace + HEADER.arguments, resident.start);
      memory.setSlot(workspace + HEADER.heapStart, Math.max(resident.end, bound.end) - workspace);
    }
    lentUntil = 0;
    if (!entry()) throw failure();
  }

  function beforeRearranging(): void {
    current = undefined;
    if (lentUntil > bound.end) lent = bound.takeAtEnd(lentUntil - bound.end);
  }

  /** Writes the arguments after all that is in use. Those that are `lasting` then move to a gap, if one fits. */
  function place(args: Arguments | undefined, lasting: boolean, shared: readonly Tensor[] = []): Resident {
    if (disposed) refuseDisposed("program");
    lastRun = undefined;
    beforeRearranging();
    const checked = checkArguments(signature, args, true);
    const kept = new Set(shared.map(({ data }) => data).filter((data) => boundElements.has(data)));
    const write = (start: number) => writeArguments(memory, description, checked, start, kept);
    const written = { start: bound.end, end: write(bound.end) };
    const { start, end } = lasting ? bound.take(written.end - written.start) : written;
    if (start !== written.start) write(start);
    return { start, end, values: checked.values, result: undefined };
  }

  function run(args: Arguments = []): Result {
    const resident = lastRun && refillArguments(names, lastRun.values, args) ? lastRun : place(args, false);
    lastRun = resident;
    execute(resident);
    if (!stableResult) return named(readResult(true));
    resident.result ??= readResult(false);
    return named(copyTensors(resident.result));
  }

  function bind(args?: Arguments, shared?: readonly Tensor[]): BoundCall {
    const resident = place(args, true, shared);
    for (const value of resident.values) if ("data" in (value as object)) boundElements.add((value as Tensor).data);
    let released = false;
    let result: Result | undefined;
    return {
      args: laidOutAs(args, signature, resident.values),
      run() {
        if (disposed || released) refuseDisposed(disposed ? "program" : "call");
        if (usesHeap) lastRun = undefined;
        execute(resident);
        if (usesHeap) lentUntil = workspace + memory.word(workspace + HEADER.heapEnd);
        if (!stableResult || !result) result = named(readResult(false));
        return result;
      },
      ...disposable(() => {
        if (released) return;
        beforeRearranging();
        bound.free(resident);
        released = true;
      }),
    };
  }

  return {
    signature,
    get threads() {
      return machine.threads;
    },
    run,
    bind,
    ...disposable(() => {
      if (!disposed) machine.dispose();
      disposed = true;
      lastRun = undefined;
    }),
  };
}
