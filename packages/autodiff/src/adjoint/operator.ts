import {
  type Attributes,
  add,
  attempt,
  compute,
  type Diagnostic,
  type Expr,
  eq,
  exprsEqual,
  instantiate,
  literal,
  placeholder,
  printDim,
  read,
  readsTensor,
  rebuilder,
  refuse,
  scatter,
  size,
  type Tensor,
  type TensorType,
  type Type,
} from "@residua/ir-core";
import {
  attributesKey,
  isTuple,
  leavesOf,
  mapNested,
  type Nested,
  type Operand,
  type Operator,
  type OperatorTable,
  type Require,
  sameExtent,
  showShape,
} from "@residua/ops";
import type * as E from "fp-ts/lib/Either.js";
import { remembered } from "../remembered.js";
import { type Absent, type AdjointCall, type AdjointSpec, readCall, type Slot, writeCall } from "./attributes.js";
import { type Derivation, derive, tensorsRead } from "./derivation.js";

/** A forward operand that an adjoint takes. Where only its extents are needed, any tensor of its shape will do. */
export interface PlannedOperand {
  readonly position: number;
  readonly isRead: boolean;
  /** A result that has its shape, and whose adjoint is given. */
  readonly likeSeed: number | undefined;
}

/** How to get an adjoint, and the positions of the forward operands, results and seeds that it takes. */
export interface AdjointPlan {
  /** A `seed` is its own adjoint. A `sparse` one touches few elements, and is best added `onto` the sum so far. */
  readonly form: "zero" | "seed" | "sparse" | "dense";
  readonly attrs: Attributes;
  readonly operands: readonly PlannedOperand[];
  readonly results: readonly number[];
  readonly seeds: readonly number[];
}

const nestedTypes = (type: Type): Nested<TensorType> =>
  type.kind === "tuple" ? type.fields.map(nestedTypes) : (type as TensorType);

/** The tensors of an operand or a result, and the way to each through tuples. */
export function tensorLeaves(
  type: Type,
  path: readonly number[] = [],
): { path: readonly number[]; type: TensorType }[] {
  if (type.kind === "tuple") return type.fields.flatMap((field, i) => tensorLeaves(field, [...path, i]));
  return type.kind === "tensor" ? [{ path, type }] : [];
}

const positionOf = (tensors: readonly Tensor[], tensor: Tensor): number => tensors.indexOf(tensor);

const shapesKey = (shapes: Nested<Absent>): string =>
  isTuple(shapes) ? `(${shapes.map(shapesKey)})` : `${shapes.dtype}[${shapes.shape.map(printDim)}]`;

function requireLike(given: Tensor, dtype: string, shape: readonly Expr[], require: Require): void {
  const message = `adjoint: expected ${dtype} of shape ${showShape(shape)}, got ${given.dtype} of shape ${showShape(given.shape)}`;
  if (given.dtype !== dtype || given.shape.length !== shape.length) refuse(message);
  for (const [i, extent] of shape.entries()) {
    if (sameExtent(extent, given.shape[i]!)) continue;
    const condition = eq(extent, given.shape[i]!);
    if (condition.kind === "literal") refuse(message);
    require(condition, message);
  }
}

function addedOnto(total: Tensor, gradient: Tensor): Tensor {
  if (gradient.kind === "scatter" && gradient.combine === "sum")
    return scatter(addedOnto(total, gradient.base), gradient, gradient.name);
  if (gradient.kind === "compute" && gradient.body.kind === "literal" && gradient.body.value === 0) return total;
  return compute(gradient.shape, (...index) => add(read(total, index), read(gradient, index)), "add");
}

/** Enough for the distinct calls of a large model, and a bound for an interpreter that meets ever new shapes. */
const DERIVATIONS_KEPT = 4096;

/** The gradient of any operator of a table, this one included, derived from its definition. */
export class AdjointOperator implements Operator {
  readonly name = "adjoint";
  private readonly derivations = new Map<string, Derivation>();

  constructor(
    private readonly table: OperatorTable,
    private readonly zeroElimination: boolean,
  ) {}

  apply(args: readonly Operand[], attrs: Attributes, require: Require): Operand {
    const call = readCall(attrs);
    const given = call.operands ? leavesOf<Tensor>(args) : args;
    let used = 0;
    const next = (): Operand => given[used++] ?? refuse(`adjoint: expected more than ${given.length} operands`);
    const nextTensor = (): Tensor => {
      const operand = next();
      return isTuple(operand) ? refuse("adjoint: expected a tensor for each result and seed, got a tuple") : operand;
    };
    const trailing = call.results.length + (call.seeds?.length ?? 1) + Number(call.onto);
    const operands: Nested<Tensor | Absent>[] = call.operands
      ? call.operands.map((operand) => mapNested(operand, (slot) => (slot === "given" ? nextTensor() : slot)))
      : args.slice(0, Math.max(args.length - trailing, 0)).map(next);
    const derivation = this.derivation(call, operands);

    const actual = new Map<Tensor, Tensor>();
    for (const [i, operand] of leavesOf<Tensor | Absent>(operands).entries())
      if ("kind" in operand) actual.set(derivation.operands[i]!, operand);
    const onOperands = rebuilder(actual);
    const bind = (standIn: Tensor): Tensor => {
      const tensor = nextTensor();
      const shape = standIn.shape.map((extent) => instantiate(extent, new Map(), onOperands));
      requireLike(tensor, standIn.dtype, shape, require);
      actual.set(standIn, tensor);
      return tensor;
    };
    for (const { condition, message } of derivation.requirements)
      require(instantiate(condition, new Map(), onOperands), message);
    for (const position of call.results)
      bind(derivation.results[position] ?? refuse(`adjoint: ${call.of} has no result ${position}`));
    for (const seed of derivation.seeds.values()) bind(seed);
    if (call.onto && call.wrt.length > 1) refuse("adjoint: onto takes one position in wrt");
    const { dtype, shape } = derivation.operands[call.wrt[0]!]!;
    const total = call.onto ? bind(placeholder("total", dtype, shape)) : undefined;
    if (used < given.length) refuse(`adjoint: expected ${used} operands, got ${given.length}`);
    return this.build(call, derivation, actual, total);
  }

  /** Plans a call that is given only the values that it reads. */
  plan(spec: AdjointSpec, types: readonly Type[]): E.Either<Diagnostic, AdjointPlan> {
    return attempt(() => {
      let unnamed = 0;
      const shapeOf = ({ dtype, shape }: TensorType): Absent => ({
        dtype,
        shape: shape.map((dim) => (dim === "?" ? size(`?${unnamed++}`) : dim)),
      });
      const nested = types.map(nestedTypes);
      const shapes = nested.map((operand) => mapNested(operand, shapeOf));
      const derivation = this.derivation(spec, shapes);
      const needed = tensorsRead(derivation);
      const [gradient, ...more] = derivation.gradients;
      const seed = [...derivation.seeds].find(([, standIn]) => standIn === gradient && more.length === 0);
      if (seed) return { form: "seed", attrs: {}, operands: [], results: [], seeds: [seed[0]] };
      const isGiven = leavesOf<TensorType>(nested).map(
        ({ shape }, i) => shape.includes("?") || needed.has(derivation.operands[i]!),
      );
      let position = 0;
      const slots = shapes.map((operand) =>
        mapNested(operand, (absent): Slot => (isGiven[position++] ? "given" : absent)),
      );
      const results = [...derivation.results.keys()].filter((i) => needed.has(derivation.results[i]!));
      const seeds = [...derivation.seeds.keys()];
      const attrs = writeCall({
        ...spec,
        results,
        operands: slots.every((slot) => slot === "given") ? undefined : slots,
      });
      const isZero = derivation.gradients.every((each) => each === undefined);
      const isSparse = gradient?.kind === "scatter" && gradient.combine === "sum" && more.length === 0;
      const operands = derivation.operands.flatMap((operand, i) => {
        const isLike = ({ dtype, shape }: Tensor) => dtype === operand.dtype && exprsEqual(shape, operand.shape);
        const likeSeed = seeds.find((result) => isLike(derivation.seeds.get(result)!));
        return isGiven[i] ? [{ position: i, isRead: needed.has(operand), likeSeed }] : [];
      });
      return { form: isZero ? "zero" : isSparse ? "sparse" : "dense", attrs, operands, results, seeds };
    });
  }

  private derivation(spec: AdjointSpec, shapes: readonly Nested<Absent>[]): Derivation {
    const operator =
      spec.of === this.name ? this : (this.table.lookup(spec.of) ?? refuse(`adjoint: unknown operator ${spec.of}`));
    const make = () => derive(operator, spec, shapes, this.zeroElimination);
    if (leavesOf<Absent>(shapes).some(({ shape }) => shape.some(readsTensor))) return make();
    if (this.derivations.size >= DERIVATIONS_KEPT) this.derivations.clear();
    const key = `${spec.of} ${spec.wrt} ${spec.seeds ?? "all"} ${spec.masked} ${shapesKey(shapes)} ${attributesKey(spec.attrs)}`;
    return remembered(this.derivations, key, make);
  }

  /** The gradients over the `actual` tensors. A result that is not among those is computed again. */
  private build(call: AdjointCall, derivation: Derivation, actual: Map<Tensor, Tensor>, total?: Tensor): Operand {
    const { operands, outputs, results, gradients } = derivation;
    const absent = new Set<Tensor>(operands.filter((operand) => !actual.has(operand)));
    const checked = (tensor: Tensor) => {
      if (absent.has(tensor))
        refuse(`adjoint: the gradient of ${call.of} reads operand ${positionOf(operands, tensor)}, which is not given`);
      return tensor;
    };
    const forward = rebuilder(actual, checked);
    const backward = rebuilder(actual, (tensor) => {
      const position = positionOf(results, tensor);
      return position < 0 ? checked(tensor) : forward(outputs[position]!);
    });
    // A result is never an operand or another result, as with every operator.
    const taken = new Set(actual.values());
    const built = call.wrt.map((position, i) => {
      const { dtype, shape } = operands[position]!;
      const gradient = gradients[i] ? backward(gradients[i]) : compute(shape, () => literal(dtype, 0), "zeros");
      const sum = total ? addedOnto(total, gradient) : gradient;
      const own = taken.has(sum) ? compute(shape, (...index) => read(sum, index), "copy") : sum;
      taken.add(own);
      return own;
    });
    return built.length === 1 ? built[0]! : built;
  }
}

export interface AdjointOptions {
  /** Whether scatters become gathers where they can. It is on by default, and changes only speed and rounding. */
  readonly zeroElimination?: boolean | undefined;
}

/** `table` with the operator `adjoint`, which differentiates every operator in it. */
export function withAdjoints(table: OperatorTable, { zeroElimination = true }: AdjointOptions = {}): OperatorTable {
  return table.extend([new AdjointOperator(table, zeroElimination)]);
}
