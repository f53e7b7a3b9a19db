import { simplify } from "@residua/arith";
import {
  type Attributes,
  type AttributeValue,
  at,
  attempt,
  cast,
  type Expr,
  isInteger,
  max,
  min,
  refuse,
  type Tensor,
} from "@residua/ir-core";
import { type AttributeReader, mapAttributes, showAttribute, someAttribute } from "./attributes.js";
import { element, tabulate } from "./elements.js";
import { type Need, VAST } from "./extents.js";
import { type OperandReader, ranked, tensor } from "./operands.js";
import { leavesOf, mapNested, type Operand, type Operator } from "./operator.js";

type Results<Readers> = { [Name in keyof Readers]: Readers[Name] extends (...args: never[]) => infer A ? A : never };
type OperandReaders = Record<string, OperandReader<unknown>>;
type AttributeReaders = Record<string, AttributeReader<unknown>>;

/** An integer operand as an index, kept within what every target can count to. */
function lateValue(operand: Operand | undefined): Expr {
  if (!operand) refuse("expected one more integer operand for each ? among the attributes");
  const value = ranked(tensor, 0)(operand, "a ? among the attributes");
  if (!isInteger(value.dtype)) refuse(`expected an integer for a ? among the attributes, got ${value.dtype}`);
  return cast("index", min(max(cast("int64", at(value)), -VAST), VAST));
}

/** As in NumPy. The algebra on a symbolic shape costs the cube of its rank. */
const MAX_RANK = 64;

export function checkRank(rank: number): void {
  if (rank > MAX_RANK) refuse(`a tensor may have at most ${MAX_RANK} axes, and this has ${rank}`);
}

function withinRank<A extends Operand>(operand: A): A {
  for (const { shape } of leavesOf<Tensor>(operand)) checkRank(shape.length);
  return operand;
}

function checkNames(attrs: Attributes, readers: AttributeReaders): void {
  for (const name in attrs) {
    if (Object.hasOwn(readers, name)) continue;
    const known = Object.keys(readers).join(", ");
    refuse(`unknown attribute ${name}: it takes ${known || "none"}`);
  }
}

const describeOperands = (count: number, names: readonly string[]) =>
  `${count} operand${count === 1 ? "" : "s"}${names.length > 0 ? ` (${names.join(", ")})` : ""}`;

function describeAttributes(readers: AttributeReaders): string {
  const [first] = Object.keys(readers);
  return first ? `; attributes go by name, as in ${first}=` : "";
}

function withDefault([name, read]: [string, AttributeReader<unknown>]): string {
  const fallback = attempt(() => read(undefined, name));
  return fallback._tag === "Left" ? name : `${name}=${showAttribute((fallback.right ?? null) as AttributeValue)}`;
}

/**
 * An operator from its operands, its attributes and the tensor expression of its result. Each `?` among the attributes
 * of a call stands for one more operand, an integer of rank 0, so any attribute that takes a dimension may come from data.
 */
export function operator<Operands extends OperandReaders, Attrs extends AttributeReaders>(
  name: string,
  operandReaders: Operands,
  attributeReaders: Attrs,
  define: (args: Results<Operands> & Results<Attrs>, need: Need) => Operand,
): Operator {
  const readArguments = (operands: readonly Operand[], given: Attributes) => {
    const names = Object.keys(operandReaders);
    let count = names.length;
    const isLate = someAttribute(given, (value) => value === "?");
    const attrs = isLate
      ? mapAttributes(given, (value) => (value === "?" ? lateValue(operands[count++]) : value))
      : given;
    if (operands.length !== count)
      refuse(
        `expected ${describeOperands(count, names)}, got ${operands.length}${operands.length > count ? describeAttributes(attributeReaders) : ""}`,
      );
    checkNames(attrs, attributeReaders);
    const args: Record<string, unknown> = {};
    for (const [i, key] of names.entries()) args[key] = operandReaders[key]!(operands[i]!, key);
    for (const key in attributeReaders) args[key] = attributeReaders[key]!(attrs[key], key);
    return args as Results<Operands> & Results<Attrs>;
  };

  return {
    name,
    describe: () => ({
      operands: Object.keys(operandReaders),
      attributes: Object.entries(attributeReaders).map(withDefault),
    }),
    apply(operands, attrs, require) {
      const need: Need = (condition, message) => {
        const open = condition.kind === "literal" ? condition : simplify(condition);
        if (open.kind !== "literal") require(open, `${name}: ${message()}`);
        else if (!open.value) refuse(message());
      };
      const result = attempt(() => withinRank(define(readArguments(withinRank(operands), attrs), need)));
      if (result._tag === "Left") refuse(`${name}: ${result.left.message}`);
      // A result is never an operand or another result, so that callers need not think of aliases.
      const taken = new Set<Tensor>(leavesOf(operands));
      return mapNested<Tensor, Tensor>(result.right, (leaf) => {
        const own = taken.has(leaf) ? tabulate("copy", leaf.shape, (index) => element(leaf, index)) : leaf;
        taken.add(own);
        return own;
      });
    },
  };
}
