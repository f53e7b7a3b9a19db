import { signatureOf } from "@residua/lower";
import { interpret, type Value } from "@residua/relay-pe";
import {
  type Arguments,
  checkArguments,
  checkResult,
  copyArguments,
  createResultNamer,
  disposable,
  laidOutAs,
  type Program,
  refuseDisposed,
} from "@residua/runtime";
import { watchHeap } from "#native";
import type { Compilation } from "./compilation.js";
import { orThrow } from "./refusals.js";

/** The reference: the same program object over the interpreter. */
export function interpretedProgram(compilation: Compilation): Program {
  const module = compilation.residual();
  const { operators } = compilation;
  const signature = orThrow(signatureOf(module, compilation.outputNames()));
  const named = createResultNamer(signature);
  let disposed = false;

  function run(args?: Arguments) {
    if (disposed) refuseDisposed("program");
    const { values, sizes } = checkArguments(signature, args, false);
    return named(
      checkResult(
        signature,
        orThrow(interpret(module, values as Value[], { operators, isOutOfMemory: watchHeap() })),
        sizes,
      ),
    );
  }

  function bind(args?: Arguments) {
    if (disposed) refuseDisposed("program");
    const values = copyArguments(signature, args);
    let released = false;
    const release = () => {
      released = true;
    };
    return {
      args: laidOutAs(args, signature, values),
      run: () => (released ? refuseDisposed("call") : run(values)),
      ...disposable(release),
    };
  }

  const dispose = () => {
    disposed = true;
  };
  return { signature, threads: 1, run, bind, ...disposable(dispose) };
}
