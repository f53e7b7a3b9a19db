import {
  type Atom,
  attempt,
  BlockBuilder,
  Copier,
  constant,
  type Diagnostic,
  descend,
  type Func,
  fieldTypesOf,
  globalAtom,
  local,
  type Module,
  Names,
  orRefuse,
  refuse,
  runWork,
  type TensorValue,
  type Type,
  toBytes,
  typeOfFunc,
  type Work,
} from "@residua/ir-core";
import type * as E from "fp-ts/lib/Either.js";
import { checkArgument, type DataValue, isTuple, type Value } from "../interpret/value.js";
import { bindSizes } from "./bind-sizes.js";

/** Writes a value as code. */
function* quote(module: Module, block: BlockBuilder, value: Value, type: Type): Work<Atom> {
  if (type.kind === "tensor") return constant(toBytes(value as TensorValue));
  const { ctor, fields: parts } = isTuple(value) ? { ctor: undefined, fields: value } : (value as DataValue);
  const types = type.kind === "tuple" ? type.fields : fieldTypesOf(module, type, ctor!)!;
  const fields: Atom[] = [];
  for (const [i, part] of parts.entries()) fields.push(yield* descend(quote(module, block, part, types[i]!)));
  return block.bind(ctor === undefined ? { kind: "tuple", fields } : { kind: "construct", ctor, fields }, type);
}

class MainRenamer extends Copier {
  constructor(private readonly name: string) {
    super();
  }

  override atom(atom: Atom): Atom {
    return atom.kind === "global" && atom.name === "main" ? globalAtom(this.name, atom.type) : super.atom(atom);
  }
}

/**
 * Fixes parameters of `@main`, by name, along with the named dimensions that their shapes settle. The new `@main`
 * takes the other parameters and calls the old one, which may be recursive.
 */
export function bindConstants(module: Module, values: ReadonlyMap<string, Value>): E.Either<Diagnostic, Module> {
  return attempt(() => {
    if (values.size === 0) return module;
    const { params } = module.functions.get("main") ?? refuse("the module has no @main");
    const byName = new Map(params.map((param) => [param.name, param]));
    const sizes = new Map<string, number>();
    for (const [name, value] of values) {
      const param =
        byName.get(name) ?? refuse(`@main has no parameter %${name}; it has ${[...byName.keys()].join(", ")}`);
      checkArgument(module, param, value, sizes);
    }
    const sized = orRefuse(bindSizes(module, sizes));
    const general = sized.functions.get("main")!;
    const generalName = new Names(sized.functions.keys()).fresh("main");
    const renamer = new MainRenamer(generalName);
    const functions = new Map<string, Func>();
    for (const [name, fn] of sized.functions)
      functions.set(name === "main" ? generalName : name, runWork(renamer.func(fn)));

    const block = new BlockBuilder();
    const args = general.params.map((param) => {
      const value = values.get(param.name);
      if (!value) return local(param.name, param.type);
      // Once more, since a dimension such as `2 * n` has only now become a number.
      checkArgument(sized, param, value, sizes);
      return runWork(quote(sized, block, value, param.type));
    });
    const callee = globalAtom(generalName, typeOfFunc(general));
    const body = block.finish(block.bind({ kind: "call", callee, args }, general.resultType, general.span));
    const left = args.filter((_, i) => !values.has(general.params[i]!.name)).filter((arg) => arg.kind === "local");
    functions.set("main", { ...general, params: left, body });
    return { ...sized, functions };
  });
}
