import { mixHash, type Type } from "@residua/ir-core";
import { isWholeNumber, numberIn } from "./counters.js";
import { type Code, type Compound, isCompound, type Partial } from "./partial.js";

/** A call of a function whose code is known. */
export interface Call {
  readonly callee: Compound;
  readonly args: readonly Partial[];
}

export const codeOf = (call: Call): Code => call.callee.code!;

/**
 * Tells apart calls of one higher-order function that run different code, so that a fold inside a fold does not
 * look like recursion. There are finitely many, since closures count only to a fixed depth.
 */
export function identityOf({ callee, args }: Call): number {
  let identity = mixHash(callee.code!.id, callee.functions!.at(-1)!);
  for (const arg of args) if (isCompound(arg) && arg.functions) identity = mixHash(identity, arg.functions.at(-1)!);
  return identity;
}

function captures(closure: Partial, value: Partial, depth: number): boolean {
  if (!isCompound(closure) || closure.kind === "construct" || depth === 0) return false;
  return closure.parts.some((part) => part === value || captures(part, value, depth - 1));
}

/** Whether `call` passes on a function of `earlier` wrapped in another, as a growing continuation does. */
export const wrapsFunctionOf = (call: Call, earlier: Call): boolean =>
  earlier.args.some((arg, i) => arg.type.kind === "function" && captures(call.args[i]!, arg, 2));

/** The closure and the arguments, with tuples opened. The fields of a dynamic tuple are `undefined`. */
export function operandsOf(call: Call): (Partial | undefined)[] {
  const operands: (Partial | undefined)[] = [call.callee];
  const open = (value: Partial | undefined, type: Type) => {
    if (type.kind !== "tuple") operands.push(value);
    else
      for (const [i, field] of type.fields.entries()) open(value?.kind === "tuple" ? value.parts[i] : undefined, field);
  };
  for (const arg of call.args) open(arg, arg.type);
  return operands;
}

/** The number that must fall: a whole number's own value, or else the creation time. Unknown values count as 0. */
export function stampOf(value: Partial | undefined): number {
  if (!value || value.kind === "dynamic") return 0;
  const { stamp } = value;
  return isWholeNumber(value) ? Math.max(0, numberIn(value)) : stamp;
}
