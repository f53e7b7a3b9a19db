// Exporters spell shapes as small tensors: Shape, Gather, Concat and arithmetic, at times by way of floats. To learn
// such a tensor's elements as expressions over sizes, this runs the operators' own definitions element by element, on
// fractions whose numerators are symbolic. Whatever does not fit that form is unknown, and is left to run time.
import {
  add,
  type Binary,
  binary,
  ceilDiv,
  constantOf,
  descend,
  div,
  type Expr,
  elementAt,
  evaluateBinary,
  evaluateCast,
  evaluateUnary,
  floorDiv,
  fromBytes,
  int,
  isComparison,
  isFloat,
  type Literal,
  literal,
  max,
  min,
  mul,
  ne,
  neg,
  placeholder,
  type Reduce,
  reductionOf,
  runWork,
  type ScalarType,
  select,
  sub,
  type Tensor,
  type TensorBytes,
  tensorOfElements,
  toBytes,
  type Unary,
  type Variable,
  type Work,
} from "@residua/ir-core";
import { leavesOf, mapNested, OPERATORS, simplified } from "@residua/ops";
import { isUnwieldy } from "./extents.js";
import type { Recipe, Value } from "./value.js";

/** `top / bottom`, with a positive `bottom`. A truth value is 0 or 1. */
interface Fraction {
  readonly kind: "fraction";
  readonly top: Expr;
  readonly bottom: number;
}

export type Element = Literal | Fraction | undefined;

const MAX_ELEMENTS = 64;
/** Floats count as fractions only where few bits follow the point, so that arithmetic on them is exact. */
const MAX_BOTTOM = 1024;
/** Past every extent: where exporters write the largest int64 to mean "no limit", this serves as well. */
const VAST = 2 ** 30;

export const isSmall = (value: Value): boolean =>
  value.shape.every((extent) => constantOf(extent)! <= MAX_ELEMENTS) && value.count! <= MAX_ELEMENTS;

const fraction = (top: Expr, bottom = 1): Element => (bottom <= VAST ? { kind: "fraction", top, bottom } : undefined);
const truth = (condition: Expr) => fraction(select(condition, 1, 0));
const holds = ({ top }: Fraction) =>
  top.kind === "select" && top.ifTrue === int(1) && top.ifFalse === int(0) ? top.condition : ne(top, 0);
const isWideEnough = (type: ScalarType) => ["bool", "index", "int32", "int64"].includes(type) || isFloat(type);

function asFraction(element: Element, saturates = false): Fraction | undefined {
  if (element?.kind !== "literal") return element;
  const value = Number(element.value);
  if (Math.abs(value) > VAST) return saturates ? (fraction(int(Math.sign(value) * VAST)) as Fraction) : undefined;
  for (let bottom = 1; bottom <= MAX_BOTTOM; bottom *= 2)
    if (Number.isInteger(value * bottom)) return fraction(int(value * bottom), bottom) as Fraction;
  return undefined;
}

function unaryElement({ op, type }: Unary, a: Element): Element {
  if (a?.kind !== "fraction") return a && literal(type, evaluateUnary(op, type, a.value));
  if (op === "not") return type === "bool" ? fraction(sub(1, a.top)) : undefined;
  if (op === "neg" || op === "abs") return fraction(op === "neg" ? neg(a.top) : max(a.top, neg(a.top)), a.bottom);
  const round = op === "floor" ? floorDiv : op === "ceil" ? ceilDiv : op === "trunc" ? div : undefined;
  return round && fraction(round(a.top, a.bottom));
}

function binaryElement(op: Binary["op"], type: ScalarType, left: Element, right: Element): Element {
  if (left?.kind === "literal" && right?.kind === "literal")
    return literal(isComparison(op) ? "bool" : type, evaluateBinary(op, type, left.value, right.value));
  const isOrder = isComparison(op) || op === "min" || op === "max";
  const [a, b] = [asFraction(left, isOrder), asFraction(right, isOrder)];
  if (!a || !b) return undefined;
  if (type === "bool" && !isOrder) return truth(binary(op, holds(a), holds(b)));
  const [x, y, bottom] = [mul(a.top, b.bottom), mul(b.top, a.bottom), a.bottom * b.bottom];
  if (isComparison(op)) return truth(binary(op, x, y));
  if (op === "add" || op === "sub" || op === "min" || op === "max")
    return fraction({ add, sub, min, max }[op](x, y), bottom);
  if (op === "mul") return fraction(mul(a.top, b.top), bottom);
  if (op === "div" && isFloat(type)) return constantOf(y)! > 0 ? fraction(x, constantOf(y)) : undefined;
  const isDivision = op === "div" || op === "mod" || op === "floorDiv" || op === "floorMod";
  return isDivision && bottom === 1 ? fraction(binary(op, x, y)) : undefined;
}

function castElement(to: ScalarType, a: Element): Element {
  if (a?.kind !== "fraction") return a && literal(to, evaluateCast(to, a.type, a.value));
  if (to === "bool") return truth(holds(a));
  if (to === "float32" || to === "float64") return a;
  return isWideEnough(to) && !isFloat(to) ? fraction(div(a.top, a.bottom)) : undefined;
}

type Places = ReadonlyMap<Variable, number>;

class ElementEvaluator {
  constructor(private readonly operands: ReadonlyMap<Tensor, readonly Element[]>) {}

  elementOf(tensor: Tensor, index: readonly number[]): Element {
    if (tensor.kind === "compute")
      return this.evaluate(tensor.body, new Map(tensor.axes.map((axis, i) => [axis, index[i]!])));
    const position = index.reduce((outer, i, axis) => outer * constantOf(tensor.shape[axis]!)! + i, 0);
    return this.operands.get(tensor)?.[position];
  }

  private evaluate(e: Expr, places: Places): Element {
    const evaluate = (part: Expr) => this.evaluate(part, places);
    switch (e.kind) {
      case "literal":
        return e;
      case "variable":
        return places.has(e) ? int(places.get(e)!) : fraction(e);
      case "size":
        return fraction(e);
      case "unary":
        return unaryElement(e, evaluate(e.a));
      case "binary":
        return binaryElement(e.op, e.a.type, evaluate(e.a), evaluate(e.b));
      case "cast":
        return castElement(e.type, evaluate(e.a));
      case "select": {
        const condition = evaluate(e.condition);
        if (condition?.kind !== "fraction") return condition && evaluate(condition.value ? e.ifTrue : e.ifFalse);
        const [a, b] = [asFraction(evaluate(e.ifTrue), true), asFraction(evaluate(e.ifFalse), true)];
        return (
          a && b && fraction(select(holds(condition), mul(a.top, b.bottom), mul(b.top, a.bottom)), a.bottom * b.bottom)
        );
      }
      case "read": {
        const index = e.indices.map((i) => numberIn(evaluate(i)));
        return index.includes(undefined) ? undefined : this.elementOf(e.tensor, index as number[]);
      }
      case "reduce":
        return this.reduce(e, 0, places);
      default:
        return undefined;
    }
  }

  private reduce(e: Reduce, depth: number, places: Places): Element {
    const axis = e.axes[depth];
    if (!axis) return this.evaluate(e.body, places);
    const [{ op, empty }, extent] = [reductionOf(e.reducer, e.type), numberIn(this.evaluate(axis.extent, places))];
    if (extent === undefined || extent > MAX_ELEMENTS) return undefined;
    let total: Element = literal(e.type, empty);
    for (let i = 0; i < extent && total; i++)
      total = binaryElement(op, e.type, total, this.reduce(e, depth + 1, new Map(places).set(axis.variable, i)));
    return total;
  }
}

const numberIn = (element: Element) => (element?.kind === "literal" ? Number(element.value) : undefined);

function tidied(element: Element, type: ScalarType): Element {
  if (element?.kind !== "fraction") return element;
  const top = simplified(element.top);
  if (top.kind === "literal") return literal(type, Number(top.value) / element.bottom);
  return !isUnwieldy(top) && isWideEnough(type) ? fraction(top, element.bottom) : undefined;
}

const learned = new WeakMap<Recipe, readonly Element[]>();

function* learn(value: Value): Work<readonly Element[]> {
  const [{ constant }, { recipe }] = [value, value.parts];
  if (!isSmall(value)) return [];
  if (constant) {
    const tensor = fromBytes(constant);
    return Array.from({ length: tensor.data.length }, (_, position) =>
      literal(value.dtype, elementAt(tensor, position)),
    );
  }
  if (!recipe) return [];
  if (learned.has(recipe)) return learned.get(recipe)!;
  const operands = new Map<Tensor, readonly Element[]>();
  const standIns = recipe.args.map((arg) => mapNested(arg, (leaf) => placeholder("x", leaf.dtype, leaf.shape)));
  const leaves = leavesOf(standIns);
  for (const [i, operand] of leavesOf(recipe.args).entries()) operands.set(leaves[i]!, yield* descend(learn(operand)));
  const result = leavesOf(OPERATORS.lookup(recipe.op)!.apply(standIns, recipe.attrs, () => {}))[0]!;
  const indices = value.shape.reduce<number[][]>(
    (outer, extent) => outer.flatMap((index) => Array.from({ length: constantOf(extent)! }, (_, i) => [...index, i])),
    [[]],
  );
  // An assertion has to run, even where what it guards is known.
  const evaluator = new ElementEvaluator(recipe.op === "assert" ? new Map() : operands);
  const elements = indices.map((index) => tidied(evaluator.elementOf(result, index), value.dtype));
  learned.set(recipe, elements);
  return elements;
}

/** The elements of a small tensor in row-major order, as far as they are known. */
export const elementsOf = (value: Value): readonly Element[] => runWork(learn(value));

/** The elements of a small tensor, where they are the same at every size. */
export function literalElements(value: Value): TensorBytes | undefined {
  const elements = elementsOf(value);
  if (!isSmall(value) || elements.length !== value.count || !elements.every((element) => element?.kind === "literal"))
    return undefined;
  const shape = value.shape.map((extent) => constantOf(extent)!);
  return toBytes(
    tensorOfElements(
      value.dtype,
      shape,
      elements.map((element) => element.value),
    ),
  );
}
