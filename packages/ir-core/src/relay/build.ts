import type { Span } from "../diagnostic.js";
import type { TensorBytes } from "../tensor-value.js";
import type { Atom, Binding, Block, Constant, Func, Global, Local, Term } from "./module.js";
import { type FunctionType, functionType, type Type, tensorType } from "./type.js";

export const local = (name: string, type: Type): Local => ({ kind: "local", name, type });
export const globalAtom = (name: string, type: Type): Global => ({ kind: "global", name, type });
export const constant = (value: TensorBytes): Constant => ({
  kind: "constant",
  value,
  type: tensorType(value.dtype, value.shape),
});

export const typeOfFunc = (fn: Func): FunctionType =>
  functionType(
    fn.params.map((param) => param.type),
    fn.resultType,
    fn.typeParams,
  );

/** Collects the bindings of one block. */
export class BlockBuilder {
  readonly bindings: Binding[] = [];

  bind(term: Term, type: Type, span?: Span, name = "t"): Local {
    const bound = local(name, type);
    this.bindings.push({ local: bound, term, span });
    return bound;
  }

  finish(result: Atom): Block {
    return { bindings: this.bindings, result };
  }
}
