// How a call of `adjoint` is spelt. Its operands are those of the forward call, then the forward results named by
// `results`, then the adjoints of the results named by `seeds`. Tuples are flattened, and positions count their tensors.
import {
  type Attributes,
  type AttributeValue,
  constantOf,
  type DType,
  type Expr,
  int,
  isDType,
  refuse,
} from "@residua/ir-core";
import { isExpr, isList, isTuple, type Nested } from "@residua/ops";

/** Which adjoint of which call is meant. */
export interface AdjointSpec {
  readonly of: string;
  readonly attrs: Attributes;
  readonly wrt: readonly number[];
  /** The results that have an adjoint. By default, all the floats. */
  readonly seeds: readonly number[] | undefined;
  readonly masked: boolean;
}

/** All that is needed of an operand whose elements the adjoint never reads. */
export interface Absent {
  readonly dtype: DType;
  readonly shape: readonly Expr[];
}

export type Slot = Absent | "given";

export interface AdjointCall extends AdjointSpec {
  /** By default, every operand is a tensor and is given. */
  readonly operands: readonly Nested<Slot>[] | undefined;
  readonly results: readonly number[];
  /** Whether one more operand comes last, to which the adjoint is added. */
  readonly onto: boolean;
}

const OWN = ["of", "wrt", "operands", "results", "seeds", "masked", "onto"];
/** Marks an attribute of the forward call whose name would be taken for one of ours, as in the adjoint of an adjoint. */
const PREFIX = "of.";

function positions(value: AttributeValue | undefined, name: string): number[] | undefined {
  if (value === undefined || value === null) return undefined;
  const items = isList(value) ? value : [value];
  const isPosition = (item: AttributeValue): item is number => Number.isInteger(item) && (item as number) >= 0;
  if (!items.every(isPosition) || new Set(items).size < items.length)
    refuse(`adjoint: expected distinct positions for the attribute ${name}`);
  return [...items];
}

function slotOf(value: AttributeValue): Nested<Slot> {
  if (value === "given") return value;
  if (!isList(value)) refuse('adjoint: expected "given" or a type such as ["float32", 2, 3] among the operands');
  const [dtype, ...dims] = value;
  if (typeof dtype !== "string" || !isDType(dtype)) return value.map(slotOf);
  const extentOf = (dim: AttributeValue) => {
    if (isExpr(dim)) return dim;
    return Number.isSafeInteger(dim) && (dim as number) >= 0
      ? int(dim as number)
      : refuse(`adjoint: expected an extent, got ${dim}`);
  };
  return { dtype, shape: dims.map(extentOf) };
}

export function readCall(attrs: Attributes): AdjointCall {
  const { of, operands } = attrs;
  if (typeof of !== "string") refuse("adjoint: expected the name of an operator for the attribute of");
  const wrt = positions(attrs.wrt, "wrt");
  if (!wrt?.length) refuse("adjoint: the attribute wrt is missing: expected the position of an operand");
  const inner = Object.entries(attrs)
    .filter(([name]) => !OWN.includes(name))
    .map(([name, value]) => [name.startsWith(PREFIX) ? name.slice(PREFIX.length) : name, value]);
  return {
    of,
    attrs: Object.fromEntries(inner),
    wrt,
    seeds: positions(attrs.seeds, "seeds"),
    masked: Boolean(attrs.masked),
    operands: isList(operands) ? operands.map(slotOf) : undefined,
    results: positions(attrs.results, "results") ?? [],
    onto: Boolean(attrs.onto),
  };
}

function writeSlot(slot: Nested<Slot>): AttributeValue {
  if (isTuple(slot)) return slot.map(writeSlot);
  return slot === "given" ? slot : [slot.dtype, ...slot.shape.map((extent) => constantOf(extent) ?? extent)];
}

export function writeCall({ of, attrs, wrt, seeds, masked, operands, results }: Omit<AdjointCall, "onto">): Attributes {
  const inner = Object.entries(attrs).map(([name, value]) => [
    OWN.includes(name) || name.startsWith(PREFIX) ? PREFIX + name : name,
    value,
  ]);
  return {
    of,
    wrt: wrt.length === 1 ? wrt[0]! : wrt,
    ...(operands && { operands: operands.map(writeSlot) }),
    ...(results.length > 0 && { results }),
    ...(seeds && { seeds }),
    ...(masked && { masked }),
    ...Object.fromEntries(inner),
  };
}
