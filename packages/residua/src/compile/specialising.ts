// Some ONNX models have no type until they run: a shape depends on the value of an input, or a rank on a size. Such a
// model is compiled at its first run, for the values and shapes that the importer asks for, and again when they change.
import type { Needs } from "@residua/onnx";
import {
  type Arguments,
  type BoundCall,
  checkArguments,
  copyTensor,
  disposable,
  laidOutAs,
  type NamedValues,
  refuseDisposed,
  type Tensor,
} from "@residua/runtime";
import { Compilation } from "./compilation.js";
import type { CompiledProgram } from "./compile.js";
import { declaredSignature } from "./onnx-source.js";

/** Each specialisation has weights of its own, so a large model keeps fewer. */
const CACHE = { most: 16, fewest: 2, weightBytes: 512 << 20 };

function capacityFor({ source, options }: Compilation): number {
  const files = [source as Uint8Array, ...Object.values(options.externalData ?? {})];
  const bytes = files.reduce((sum, file) => sum + file.byteLength, 0);
  return Math.max(CACHE.fewest, Math.min(CACHE.most, Math.floor(CACHE.weightBytes / bytes)));
}

interface Specialisation {
  readonly program: CompiledProgram;
  readonly constants: NamedValues;
  readonly shapes: Readonly<Record<string, readonly number[]>>;
  /** The cache and each bound call. The last to let go disposes of it. */
  holders: number;
}

const sameItems = (a: ArrayLike<unknown>, b: ArrayLike<unknown>) =>
  a.length === b.length && Array.prototype.every.call(a, (item, i) => Object.is(item, b[i]));

const sameTensor = (a: Tensor, b: Tensor) => sameItems(a.shape, b.shape) && sameItems(a.data, b.data);

export function specialisingProgram(
  general: Compilation,
  create: (compilation: Compilation) => CompiledProgram,
): CompiledProgram {
  const { source, options, model } = general;
  const declared = declaredSignature(model!);
  const signature = {
    ...declared,
    params: declared.params.filter(({ name }) => !Object.hasOwn(options.constants ?? {}, name)),
  };
  /** The most recently used is last. */
  const cache: Specialisation[] = [];
  const capacity = capacityFor(general);
  const alive = new Set<Specialisation>();
  let disposed = false;

  function release(held: Specialisation): void {
    if (--held.holders > 0) return;
    alive.delete(held);
    held.program.dispose();
  }

  function byName(args: Arguments | undefined): Map<string, Tensor> {
    if (disposed) refuseDisposed("program");
    const { values } = checkArguments(signature, args, true);
    return new Map(signature.params.map(({ name }, i) => [name, values[i] as Tensor]));
  }

  const serves = ({ constants, shapes }: Specialisation, args: Map<string, Tensor>) =>
    Object.entries(constants).every(([name, value]) => sameTensor(value as Tensor, args.get(name)!)) &&
    Object.entries(shapes).every(([name, shape]) => sameItems(shape, args.get(name)!.shape));

  function specialise(args: Map<string, Tensor>): Specialisation {
    const values = new Map<string, Tensor>();
    let [compilation, fixesShapes, constants, shapes] = [general, false, {}, {}];
    const asksMore = (needs: Needs) => (needs.shapes && !fixesShapes) || needs.values.some((name) => !values.has(name));
    for (let needs = general.needs(); needs && asksMore(needs); needs = compilation.needs()) {
      for (const name of needs.values) values.set(name, copyTensor(args.get(name)!));
      fixesShapes ||= needs.shapes;
      const open = [...args].filter(
        ([name, { shape }]) => fixesShapes && shape && !values.has(name) && !Object.hasOwn(options.shapes ?? {}, name),
      );
      constants = Object.fromEntries(values);
      shapes = Object.fromEntries(open.map(([name, { shape }]) => [name, shape]));
      const settled = { constants: { ...options.constants, ...constants }, shapes: { ...options.shapes, ...shapes } };
      compilation = new Compilation(source, { ...options, ...settled }, model);
    }
    const made = { program: create(compilation), constants, shapes, holders: 1 };
    alive.add(made);
    return made;
  }

  function find(args: Map<string, Tensor>): Specialisation {
    const at = cache.findLastIndex((candidate) => serves(candidate, args));
    const found = at >= 0 ? cache.splice(at, 1)[0]! : specialise(args);
    if (cache.push(found) > capacity) release(cache.shift()!);
    return found;
  }

  const argumentsFor = ({ signature: { params } }: CompiledProgram, args: Map<string, Tensor>) =>
    params.map(({ name }) => args.get(name)!);

  function run(given?: Arguments) {
    const args = byName(given);
    const { program } = find(args);
    return program.run(argumentsFor(program, args));
  }

  function bind(given?: Arguments): BoundCall {
    const args = byName(given);
    const found = find(args);
    const call = found.program.bind(argumentsFor(found.program, args));
    for (const name of Object.keys(found.constants)) args.set(name, copyTensor(args.get(name)!));
    for (const [i, { name }] of found.program.signature.params.entries()) args.set(name, (call.args as Tensor[])[i]!);
    const values = [...args.values()];
    let released = false;
    found.holders++;
    return {
      args: laidOutAs(given, signature, values),
      run() {
        if (disposed || released) refuseDisposed(disposed ? "program" : "call");
        return serves(found, args) ? call.run() : run(values);
      },
      ...disposable(() => {
        if (released) return;
        released = true;
        call.dispose();
        release(found);
      }),
    };
  }

  return {
    signature,
    get threads() {
      return cache.at(-1)?.program.threads ?? 1;
    },
    run,
    bind,
    profile: () => cache.flatMap(({ program }) => program.profile()),
    ...disposable(() => {
      disposed = true;
      for (const { program } of alive) program.dispose();
      alive.clear();
      cache.length = 0;
    }),
  };
}
