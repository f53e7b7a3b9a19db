import { isDType } from "../../dtype.js";
import type { Expr } from "../../scalar/expr.js";
import { children } from "../../scalar/traverse.js";
import type { Dim, Type, TypeParameter } from "../type.js";

const INFIX: Readonly<Record<string, readonly [symbol: string, level: number]>> = {
  add: ["+", 1],
  sub: ["-", 1],
  mul: ["*", 2],
  floorDiv: ["/", 2],
  floorMod: ["%", 2],
};

const isBareSize = (name: string) =>
  /^[A-Za-z_]\w*$/.test(name) && !isDType(name) && !/^(_|None|nullptr|[Tt]rue|[Ff]alse|meta|(inf|nan)f\d*)$/.test(name);

function printIndex(e: Expr, level: number): string {
  if (e.kind === "literal") return e.type === "bool" ? (e.value ? "True" : "False") : `${e.value}`;
  if (e.kind === "size" || e.kind === "variable")
    return isBareSize(e.name) ? e.name : `size(${JSON.stringify(e.name)})`;
  if (e.kind === "binary" && INFIX[e.op]) {
    const [symbol, own] = INFIX[e.op]!;
    const text = `${printIndex(e.a, own)} ${symbol} ${printIndex(e.b, own + 1)}`;
    return own < level ? `(${text})` : text;
  }
  const operands = children(e).map((child) => printIndex(child, 0));
  return `${"op" in e ? e.op : e.kind}(${operands.join(", ")})`;
}

export const printDim = (dim: Dim): string => (dim === "?" ? dim : printIndex(dim, 0));

export const printTuple = (fields: readonly string[]): string =>
  `(${fields.join(", ")}${fields.length === 1 ? "," : ""})`;

/** `nameOf` tells apart type parameters that share a name. */
export function printType(type: Type, nameOf: (param: TypeParameter) => string = (param) => param.name): string {
  const all = (types: readonly Type[]) => types.map((inner) => printType(inner, nameOf));
  switch (type.kind) {
    case "tensor":
      return type.shape.length === 0 ? type.dtype : `Tensor[(${type.shape.map(printDim).join(", ")}), ${type.dtype}]`;
    case "function": {
      const generics = type.typeParams.length > 0 ? `[${all(type.typeParams).join(", ")}]` : "";
      return `fn${generics}(${all(type.params).join(", ")}) -> ${printType(type.result, nameOf)}`;
    }
    case "tuple":
      return printTuple(all(type.fields));
    case "data":
      return type.args.length === 0 ? type.name : `${type.name}[${all(type.args).join(", ")}]`;
    case "ref":
      return `ref(${printType(type.content, nameOf)})`;
    case "parameter":
      return nameOf(type);
    case "unknown":
      return "_";
  }
}

/** A constructor, or its pattern, with its fields if it has any. */
export const printApplied = (ctor: string, fields: readonly string[]): string =>
  fields.length > 0 ? `${ctor}(${fields.join(", ")})` : ctor;
