export {
  type Arguments,
  type BoundCall,
  type DataSignature,
  type DataValue,
  type DType,
  type NamedValues,
  type Program,
  ResiduaError,
  type Result,
  type Scalar,
  type Signature,
  type Span,
  type Tensor,
  type TensorSignature,
  type TypeSignature,
  type Value,
} from "@residua/runtime";
export { type Build, build } from "./build/build.js";
export type { BuildOptions } from "./build/options.js";
export { type Benchmark, benchmark, profilePerRun } from "./compile/benchmark.js";
export { type CompiledProgram, compile } from "./compile/compile.js";
export type { Dataflow, DataflowNode } from "./compile/dataflow.js";
export { type Inspection, inspect, STAGES, type Stage } from "./compile/inspect.js";
export { type CompileOptions, type Source, TARGETS, type TargetName } from "./compile/options.js";
export type { KernelProfile } from "./compile/profile.js";
export type { Timing } from "./compile/stopwatch.js";
