// The meeting point of the two halves of lowering. The host half turns control flow, data and ownership into loop
// IR, and hands each straight run of operators to the kernel half as a region.

import type {
  Expr,
  LoopFunction,
  LoopProgram,
  Placeholder,
  Statement,
  Target,
  Tensor,
  Variable,
} from "@residua/ir-core";
import type { NormalForm } from "@residua/tir-passes";
import type { Origin } from "./origins.js";

/** A graph of tensor expressions. Its tensors enter and leave dense and row-major. */
export interface Region {
  /** The value of each placeholder of rank 0, and the address of any other: a variable or a literal. */
  readonly inputs: ReadonlyMap<Placeholder, Expr>;
  /** Distinct tensors. No extent in the graph reads a tensor: the host names such extents as sizes. */
  readonly outputs: readonly Tensor[];
  /** The source operator that made a tensor, for profiles. */
  readonly origins: ReadonlyMap<Tensor, Origin>;
  /** The inputs that nothing reads after the region. */
  readonly dying: ReadonlySet<Placeholder>;
  /** For some outputs, the one input whose memory they may take, whether or not it is among `dying`. */
  readonly homes?: ReadonlyMap<Tensor, Placeholder> | undefined;
}

/** Memory that the host provides, aligned to 64 bytes, from the first step that uses it to the last. */
export interface Allocation {
  /** The host declares it. */
  readonly address: Variable;
  /** An index expression over sizes. */
  readonly bytes: Expr;
  /** A dying input of the same size whose memory may serve, if nothing else refers to it. */
  readonly mayReuse?: Placeholder | undefined;
}

export interface KernelSummary {
  readonly name: string;
  readonly template: string;
  readonly origins: readonly Origin[];
  /** Floating-point operations of the plain algorithm, as an index expression over sizes. */
  readonly operations: Expr;
}

/** Statements for the host to splice in. They may mention sizes, and the scalars that earlier steps declare. */
export interface Step {
  readonly statements: readonly Statement[];
  readonly allocations: readonly Allocation[];
  readonly inputs: readonly Placeholder[];
  readonly kernel?: KernelSummary | undefined;
}

export interface RegionPlan {
  readonly steps: readonly Step[];
  /** For each output, its value if it has rank 0, else an allocation of its own, which outlives the region. */
  readonly outputs: readonly (Expr | Allocation)[];
  /** The fused graph, as text. */
  readonly describe: () => string;
}

/** Writes the constants segment. */
export type ConstantWriter = (segment: Uint8Array) => void;

/** Runs the one export of a program on wasm, and gives its workspace. The maths in the program is not yet expanded. */
export type RunOnWasm = (program: LoopProgram, writeConstants: ConstantWriter) => Uint8Array;

export interface KernelOptions {
  readonly target: Target;
  readonly fusion: boolean;
  readonly cse: boolean | NormalForm;
  /** Whether weights may be stored larger than they came, for speed. */
  readonly expandWeights: boolean;
  /** Runs and times one named pass. */
  readonly timed: <A>(pass: string, work: () => A) => A;
}

/** One for each program: it shares equal kernels and constants among the regions. */
export interface KernelLibrary {
  plan(region: Region): RegionPlan;
  /** The address of the dense elements of a tensor with a static shape that depends on constants alone. */
  constantAddress(tensor: Tensor): Expr;
  /** The functions that the steps call, optimised, and free of sizes. */
  functions(): readonly LoopFunction[];
  constantBytes(): number;
  /** Large computations on constants go through `run`. */
  constants(run: RunOnWasm): ConstantWriter;
}
