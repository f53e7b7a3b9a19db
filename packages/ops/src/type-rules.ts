import {
  type Attributes,
  attempt,
  type Diagnostic,
  type Expr,
  type Placeholder,
  placeholder,
  printExpr,
  refuse,
  size,
  somePart,
  type Type,
  type TypeRules,
  tensorType,
  tupleType,
} from "@residua/ir-core";
import type * as E from "fp-ts/lib/Either.js";
import { attributesKey } from "./attributes.js";
import { sameExtent } from "./extents.js";
import { isTuple, type Nested, type Operand, type OperatorTable } from "./operator.js";

function typeKey(type: Type): string {
  if (type.kind === "tuple") return `(${type.fields.map(typeKey).join(" ")})`;
  if (type.kind !== "tensor") return type.kind;
  return `${type.dtype}[${type.shape.map((dim) => (dim === "?" ? dim : printExpr(dim))).join(",")}]`;
}

/** No named dimension starts with a question mark. */
const isPerValue = (part: Expr) => part.kind === "read" || (part.kind === "size" && part.name.startsWith("?"));

function typeOfResult(result: Operand): Type {
  if (isTuple(result)) return tupleType(result.map(typeOfResult));
  return tensorType(
    result.dtype,
    result.shape.map((extent) => (somePart(extent, isPerValue) ? "?" : extent)),
  );
}

/** The type of each operator call, found by applying the operator to placeholders. */
export function typeRules(table: OperatorTable): TypeRules {
  const known = new Map<string, E.Either<Diagnostic, Type>>();

  function infer(op: string, args: readonly Type[], attrs: Attributes): Type {
    const operator = table.lookup(op) ?? refuse(`unknown operator ${op}`);
    let unnamed = 0;
    const standIn = (type: Type): Nested<Placeholder> => {
      if (type.kind === "tuple") return type.fields.map(standIn);
      if (type.kind !== "tensor") {
        const got =
          type.kind === "data" || type.kind === "parameter" ? `a value of type ${type.name}` : `a ${type.kind}`;
        refuse(`${op}: expected tensors as operands, got ${got}`);
      }
      const shape = type.shape.map((dim) => (dim === "?" ? size(`?${unnamed++}`) : dim));
      return placeholder("x", type.dtype, shape);
    };
    return typeOfResult(operator.apply(args.map(standIn), attrs, () => {}));
  }

  return {
    operatorNames: () => table.names(),
    sameDim: sameExtent,
    resultType(op, args, attrs) {
      const key = `${op} ${args.map(typeKey).join(" ")} ${attributesKey(attrs)}`;
      const result = known.get(key) ?? attempt(() => infer(op, args, attrs));
      if (result._tag === "Right") known.set(key, result);
      return result;
    },
  };
}
