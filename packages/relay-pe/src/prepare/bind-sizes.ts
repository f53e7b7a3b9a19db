import { simplify } from "@residua/arith";
import {
  type AttributeValue,
  attempt,
  Copier,
  constantOf,
  type Diagnostic,
  type Expr,
  type ExprLike,
  lift,
  type Module,
  mapType,
  printDim,
  refuse,
  replaceParts,
  runWork,
  type Term,
  type Type,
  tensorType,
  type Work,
} from "@residua/ir-core";
import type * as E from "fp-ts/lib/Either.js";

type Sizes = ReadonlyMap<string, ExprLike>;

function bindExtent(extent: Expr, sizes: Sizes): Expr {
  const bound = replaceParts(extent, (part) =>
    part.kind === "size" && sizes.has(part.name) ? lift(sizes.get(part.name)!) : undefined,
  );
  return bound === extent ? extent : simplify(bound);
}

function bindType(type: Type, sizes: Sizes): Type {
  if (type.kind !== "tensor") return mapType(type, (inner) => bindType(inner, sizes));
  const shape = type.shape.map((dim) => {
    if (dim === "?") return dim;
    const extent = bindExtent(dim, sizes);
    if ((constantOf(extent) ?? 0) < 0) refuse(`these sizes make the extent ${printDim(dim)} negative`);
    return extent;
  });
  return tensorType(type.dtype, shape);
}

function bindAttribute(value: AttributeValue, sizes: Sizes): AttributeValue {
  if (value === null || typeof value !== "object") return value;
  if (!("kind" in value)) return value.map((item) => bindAttribute(item, sizes));
  const extent = bindExtent(value, sizes);
  return constantOf(extent) ?? extent;
}

class SizeBinder extends Copier {
  constructor(private readonly sizes: Sizes) {
    super((type) => bindType(type, sizes));
  }

  protected override *term(original: Term): Work<Term> {
    const term = yield* super.term(original);
    if (term.kind !== "op") return term;
    const attrs = Object.entries(term.attrs).map(([name, value]) => [name, bindAttribute(value, this.sizes)]);
    return { ...term, attrs: Object.fromEntries(attrs) };
  }
}

/** Replaces named dimensions throughout a typed module. */
export function bindSizes(module: Module, sizes: ReadonlyMap<string, ExprLike>): E.Either<Diagnostic, Module> {
  return attempt(() => {
    if (sizes.size === 0) return module;
    const binder = new SizeBinder(sizes);
    const types = [...module.types].map(([name, definition]) => {
      const constructors = definition.constructors.map((ctor) => ({ ...ctor, fields: ctor.fields.map(binder.type) }));
      return [name, { ...definition, constructors }] as const;
    });
    const functions = [...module.functions].map(([name, fn]) => [name, runWork(binder.func(fn))] as const);
    return { ...module, types: new Map(types), functions: new Map(functions) };
  });
}
