import { local, type Module, runWork } from "@residua/ir-core";
import type { OperatorTable } from "@residua/ops";
import { disposable, type Signature, type Value } from "@residua/runtime";
// Through the entry point, so that the bundler need not split it, which would slow the start of plain `compile`.
import { type CompiledProgram, compile as compileModule } from "#compile";
import type { CompileOptions } from "../compile/options.js";
import type { KernelProfile } from "../compile/profile.js";
import { checkFunctions, fail, located } from "./errors.js";
import { Lambda } from "./trace/blocks.js";
import { inward, resultReader, unpackedValue } from "./trace/boundary.js";
import { type Form, formOf, type Group, namesOf, reachableSpecs, specsOf, typesOf } from "./trace/forms.js";
import { Recording } from "./trace/recording.js";
import type { Host, Role, Traced } from "./values/trees.js";

/** Specs settle the shapes and the constants, and the trace settles the operators. */
export type Options = Omit<CompileOptions, "shapes" | "constants" | "externalData" | "operators" | "inPlace">;

export type TracedEach<Specs extends readonly unknown[]> = { -readonly [K in keyof Specs]: Traced<Specs[K]> };
export type HostEach<Specs, As extends Role> = { -readonly [K in keyof Specs]: Host<Traced<Specs[K]>, As> };

export interface BoundCall<Specs extends readonly unknown[], Out> {
  /** The arguments, as views of the program's memory to write into. */
  readonly args: HostEach<Specs, "resident">;
  /** Copies nothing: the result's arrays are views, valid until the program's next run. */
  run(): Out;
  dispose(): void;
  [Symbol.dispose](): void;
}

export interface Program<Specs extends readonly unknown[], Out> {
  /** Never writes its arguments, and the result is the caller's to keep. */
  run(...args: HostEach<Specs, "argument">): Out;
  /** Copies the arguments in once, for a call that is run many times. */
  bind(...args: HostEach<Specs, "argument">): BoundCall<Specs, Out>;
  readonly signature: Signature;
  /** What each kernel has cost since the last call of this. It needs the option `profile`. */
  profile(): KernelProfile[];
  /** Frees the program's memory now, and not when it is collected. */
  dispose(): void;
  [Symbol.dispose](): void;
}

/** A traced function as Relay, for `inspect` and `build`. Its arguments and results are their leaves, in order. */
export interface Trace {
  readonly module: Module;
  /** The option of that name. */
  readonly operators: OperatorTable;
}

export interface FullTrace extends Trace {
  readonly params: Form;
  readonly result: Form;
}

/** `names` has one for each leaf of `params`. */
export function traceForm(params: Form, names: readonly string[], body: (args: never) => unknown): FullTrace {
  return Recording.of((recording) => {
    for (const { type } of reachableSpecs(params))
      for (const dim of type.kind === "tensor" ? type.shape : [])
        if (dim !== "?" && dim.kind === "size") recording.sizes.add(dim.name);
    const taken = new Set<string>();
    const locals = typesOf(params).map((type, i) => {
      if (taken.size === taken.add(names[i]!).size) fail(`two arguments are both named ${names[i]}`);
      return local(names[i]!, type);
    });
    // A model may well ignore a mask that it is given.
    for (const param of locals)
      if (param.type.kind === "tensor" && param.type.shape.length === 0) recording.watch(param);
    const main = new Lambda(params);
    recording.functions.set("main", main.traced("the result", locals, body));
    const { types, functions, operators } = recording;
    return { module: { types, functions }, operators, params, result: main.result! };
  });
}

/** The leaves of the arguments are `arg0`, `arg1.weights` and so on; those of a lone object have just their keys. */
export function argumentNames(params: Form): string[] {
  const { parts } = params as Group;
  if (parts.length === 1 && (parts[0] as Group).kind === "object") return namesOf(parts[0]!);
  return namesOf(params).map((name) => `arg${name}`);
}

export function argumentsForm(specs: unknown): Form {
  return Array.isArray(specs)
    ? formOf(specs)
    : fail("expected an array with a spec for each argument, such as [f32(2, 3)]");
}

function traceArguments(specs: unknown, fn: (...args: never) => unknown): FullTrace {
  const params = argumentsForm(specs);
  checkFunctions("after the specs", fn);
  return traceForm(params, argumentNames(params), (args) => fn(...args));
}

export function trace<const Specs extends readonly unknown[]>(
  specs: Specs,
  fn: (...args: TracedEach<Specs>) => unknown,
): Trace {
  const { module, operators } = traceArguments(specs, fn as never);
  return { module, operators };
}

export const compileTrace = (
  { module, operators }: Trace,
  options: CompileOptions,
): Promise<CompiledProgram<Value[], Value>> => compileModule(module, { ...options, operators });

export const leavesFrom = (form: Form, args: unknown): Value[] => runWork(inward(form, args, "arguments", new Set()));

/**
 * Traces `fn` once and compiles it. Each of `specs` describes an argument: a spec such as `f32("batch", 784)`, an
 * example of the value, or arrays and objects of those.
 */
export async function compile<const Specs extends readonly unknown[], const Out>(
  specs: Specs,
  fn: (...args: TracedEach<Specs>) => Out,
  options: Options = {},
): Promise<Program<Specs, Host<Traced<Out>>>> {
  const { params, result, ...traced } = traceArguments(specs, fn as never);
  const program = await compileTrace(traced, options);
  const count = specsOf(result).length;
  const read = resultReader(result);
  const resultOf = (value: Value) => read(unpackedValue(value, count)) as Host<Traced<Out>>;
  return {
    run: (...args) => resultOf(located(() => program.run(leavesFrom(params, args)))),
    bind(...args) {
      const call = located(() => program.bind(leavesFrom(params, args)));
      return {
        args: resultReader(params)(call.args) as HostEach<Specs, "resident">,
        run: () => resultOf(call.run()),
        ...disposable(call.dispose),
      };
    },
    signature: program.signature,
    profile: program.profile,
    ...disposable(program.dispose),
  };
}
