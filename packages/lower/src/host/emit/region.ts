import {
  add,
  constantOf,
  type Expr,
  int,
  offset,
  type Placeholder,
  type StatementBuilder,
  select,
  type Tensor,
  type Variable,
  variable,
  WORKSPACE,
} from "@residua/ir-core";
import { withInnerTensors } from "../../kernels/origins.js";
import type { Allocation, Step } from "../../kernels/region.js";
import { isRecord, type Operators } from "../flow.js";
import type { LiveInstruction } from "../liveness.js";
import { extentOffset, NULL } from "../records.js";
import { describeTensor, type Holdings, tensorHeadBytes } from "./holdings.js";
import { areOnHeap, type InPlace } from "./in-place.js";
import type { ProgramState } from "./program-state.js";

/** Where a result of a region may live: at a fixed place while it is used, or until the next run, or on the heap. */
export type Lifetime = "planned" | "returned" | "counted";

/** A larger tensor gets its memory only if the code that makes it runs. */
const MOST_PLANNED_BYTES = 1 << 28;

/** Splices in the kernel half's plan for a region, and finds memory for each of its allocations. */
export function emitRegion(
  state: ProgramState,
  code: StatementBuilder,
  holdings: Holdings,
  { instruction, inputs, last }: LiveInstruction,
  lifetimeOf: (result: Variable) => Lifetime,
  inPlace?: InPlace,
): void {
  const { holders, results, origins } = instruction as Operators;
  const { sizes, heap, profiler } = state;
  const holderOf = (input: Placeholder) => holders.get(input)!;
  const ending = new Set(last);
  const dying = new Set(inputs.filter((input) => ending.has(holderOf(input)) && holdings.owned.has(holderOf(input))));
  const contentOf = (holder: Variable) => (isRecord(holder) ? holdings.elementsOf(holder) : holder);
  const region = {
    inputs: new Map(inputs.map((input) => [input, contentOf(holderOf(input))])),
    outputs: [...results.values()],
    origins: profiler || state.onRegion ? withInnerTensors(origins, [...results.values()]) : origins,
    dying,
    homes: inPlace?.homes,
  };
  const plan = state.library.plan(region);
  state.onRegion?.({ region, plan, holders, results });

  const outputs = new Map<Allocation, readonly [Variable, Tensor]>();
  const scalars: (readonly [Variable, Expr])[] = [];
  for (const [i, result] of [...results].entries()) {
    const output = plan.outputs[i]!;
    if ("kind" in output) scalars.push([result[0], output]);
    else outputs.set(output, result);
  }
  const lastSteps = new Map<Allocation | Placeholder, Step>();
  for (const step of plan.steps) for (const used of [...step.allocations, ...step.inputs]) lastSteps.set(used, step);
  const allocated = new Map<Allocation, Variable>();

  const homes = new Set(inPlace?.homes.values());
  const mayOverwrite = inPlace && code.let("unshared", areOnHeap(inPlace.strangers));
  /** The allocations that are still to come and may find the heap full. */
  const risks = new Set(
    (inPlace ? [...plan.steps.flatMap((step) => step.allocations), ...outputs.keys()] : []).filter(
      ({ bytes, mayReuse }) =>
        !((constantOf(bytes) ?? Infinity) <= MOST_PLANNED_BYTES) || (mayReuse && !homes.has(mayReuse)),
    ),
  );

  /** A place is planned all the same, for the runs in which the argument has a second name. */
  function allocateAtHome(allocation: Allocation, holder: Variable, bytes: number, home: Placeholder): void {
    const spare = variable("spare", "address");
    allocatePlanned({ ...allocation, address: spare }, holder, bytes, undefined);
    holdings.declare(allocation.address, select(mayOverwrite!, region.inputs.get(home)!, spare));
    holdings.planned.set(holder, { ...holdings.planned.get(holder)!, elements: allocation.address });
  }

  function allocatePlanned(allocation: Allocation, holder: Variable, bytes: number, donor: Variable | undefined): void {
    const inherited = donor && holdings.planned.get(donor);
    if (inherited) holdings.owned.delete(donor);
    const stretch = inherited?.stretch ?? holdings.arena.take(bytes);
    holdings.arena.declare(code, allocation.address, stretch);
    holdings.planned.set(holder, { elements: allocation.address, stretch });
  }

  function allocateCounted(allocation: Allocation, holder: Variable, rank: number, donor: Variable | undefined): void {
    const head = tensorHeadBytes(rank);
    const fresh = () => heap.allocateAligned(code, add(sizes.widen(allocation.bytes), head));
    if (donor && !holdings.planned.has(donor) && tensorHeadBytes(allocation.mayReuse!.shape.length) === head) {
      const record = code.mutable("record", NULL);
      const reuse = () => {
        heap.retain(code, donor);
        code.assign(record, donor);
      };
      code.if(heap.isUnique(donor), reuse, () => code.assign(record, fresh()));
      holdings.declare(holder, record);
    } else holdings.declare(holder, fresh());
    holdings.declare(allocation.address, offset(holder, int(head)));
  }

  function allocate(allocation: Allocation, step?: Step): void {
    if (allocated.has(allocation)) return;
    const [holder, tensor] = outputs.get(allocation) ?? [variable("scratch", "address"), undefined];
    allocated.set(allocation, holder);
    const { mayReuse } = allocation;
    const donor = mayReuse && dying.has(mayReuse) && lastSteps.get(mayReuse) === step ? holderOf(mayReuse) : undefined;
    const bytes = constantOf(allocation.bytes) ?? Infinity;
    const staysOnHeap = donor && !holdings.planned.has(donor);
    const lifetime = staysOnHeap || bytes > MOST_PLANNED_BYTES ? "counted" : tensor ? lifetimeOf(holder) : "planned";
    if (lifetime === "counted") allocateCounted(allocation, holder, tensor?.shape.length ?? 0, donor);
    else if (mayReuse && homes.has(mayReuse) && lastSteps.get(mayReuse) === step && risks.size === 0)
      allocateAtHome(allocation, holder, bytes, mayReuse);
    else allocatePlanned(allocation, holder, bytes, donor);
    risks.delete(allocation);
    if (lifetime === "returned")
      holdings.declareImmortal(
        holder,
        offset(WORKSPACE, int(state.workspace.claim(extentOffset(tensor!.shape.length)))),
      );
    else holdings.own([holder]);
    if (tensor && lifetime !== "planned")
      describeTensor(code, holder, allocation.address, tensor.shape.map(sizes.resolve));
  }

  for (const step of plan.steps) {
    for (const allocation of step.allocations) allocate(allocation, step);
    const run = () => {
      for (const statement of sizes.resolveAll(step.statements)) code.emit(statement);
    };
    if (profiler && step.kernel) profiler.time(code, step.kernel, sizes.widen(step.kernel.operations), run);
    else run();
    const endsHere = (used: Allocation | Placeholder) => lastSteps.get(used) === step;
    holdings.release(step.inputs.filter((input) => dying.has(input) && endsHere(input)).map(holderOf));
    holdings.release(
      step.allocations.filter((used) => !outputs.has(used) && endsHere(used)).map((used) => allocated.get(used)!),
    );
  }
  for (const allocation of outputs.keys()) allocate(allocation);
  for (const [holder, value] of scalars) holdings.declare(holder, sizes.resolve(value));
}
