import {
  type Atom,
  type Attributes,
  type Block,
  BlockBuilder,
  byteWidth,
  constant,
  constantOf,
  type Dim,
  type DType,
  descend,
  type Expr,
  type ExprLike,
  elementCount,
  evaluateCast,
  int,
  type Local,
  lift,
  orRefuse,
  runWork,
  type Scalar,
  type Span,
  scalarBytes,
  type TensorBytes,
  type TensorType,
  type Term,
  type Type,
  tensorOfElements,
  tensorType,
  toBytes,
  tupleType,
  typeEquals,
  type Work,
} from "@residua/ir-core";
import {
  isExpr,
  isTuple,
  leavesOf,
  mapAttributes,
  type Nested,
  OPERATORS,
  simplified,
  someAttribute,
  typeRules,
} from "@residua/ops";
import { evaluateRecipe, MAX_LIST } from "./evaluate.js";
import { isUnwieldy } from "./extents.js";
import { CONSTANT, FROM_SIZES, mergeOrigins, type Origin, VARYING } from "./origin.js";
import { isPerValue, PerValueNames, relayDim } from "./per-value.js";
import { isSmall, literalElements } from "./symbolic.js";
import { type Recipe, Value } from "./value.js";

const RESHAPES = new Set(["reshape", "squeeze"]);

const typeOf = (arg: Nested<Value>): Type =>
  isTuple(arg) ? tupleType(arg.map(typeOf)) : tensorType(arg.dtype, arg.shape);

/**
 * Builds typed Relay. It folds only what is as small as a shape, and leaves the rest to later passes: weights stay views
 * of the model's file.
 */
export class Graph {
  /** The node being converted. */
  span: Span | undefined;
  /** Whether the module needs `List`, `Option` and the functions on them. */
  usesContainers = false;
  readonly perValue: PerValueNames = new PerValueNames(this);
  private readonly rules = typeRules(OPERATORS);
  private block = new BlockBuilder();
  /** What constants alone make, as far as the current block has computed it. */
  private computed = new Map<Recipe, Atom>();

  bind(term: Term, type: Type): Local {
    return this.block.bind(term, type, this.span);
  }

  bindAs(local: Local, term: Term): void {
    this.block.bindings.push({ local, term, span: this.span });
  }

  /** Runs `build` with its bindings going to `block`. */
  within<A>(block: BlockBuilder, build: () => A): A {
    const { block: outer, computed, span } = this;
    [this.block, this.computed] = [block, new Map()];
    try {
      return build();
    } finally {
      [this.block, this.computed, this.span] = [outer, computed, span];
    }
  }

  nested(build: () => Atom, block: BlockBuilder = new BlockBuilder()): Block {
    return block.finish(this.within(block, build));
  }

  tuple(fields: readonly Atom[]): Atom {
    return this.bind({ kind: "tuple", fields }, tupleType(fields.map((field) => field.type)));
  }

  constant(value: TensorBytes): Value {
    return new Value(this, {
      dtype: value.dtype,
      shape: value.shape.map(int),
      origin: CONSTANT,
      atom: constant(value),
    });
  }

  scalar(dtype: DType, value: Scalar): Value {
    return this.constant(
      scalarBytes(dtype, evaluateCast(dtype, typeof value === "bigint" ? "index" : "float64", value)),
    );
  }

  vector(dtype: DType, elements: readonly Scalar[]): Value {
    return this.constant(toBytes(tensorOfElements(dtype, [elements.length], elements)));
  }

  sizes(extents: readonly Expr[], dtype: DType, shape: readonly number[] = [extents.length]): Value {
    const values = extents.map(simplified);
    if (values.some((value) => value.kind !== "literal"))
      return this.apply("size_values", [], { values, shape, dtype });
    const elements = values.map((value) => evaluateCast(dtype, "index", (value as Expr & { value: Scalar }).value));
    return this.constant(toBytes(tensorOfElements(dtype, shape, elements)));
  }

  size(extent: ExprLike, dtype: DType): Value {
    return this.sizes([lift(extent)], dtype, []);
  }

  full(dtype: DType, shape: readonly ExprLike[], value: number): Value {
    return this.scalar(dtype, value).op("full", { shape });
  }

  arange(stop: ExprLike, dtype: DType): Value {
    return this.apply("arange", [], { stop, dtype });
  }

  private nameExtent(owner: () => Value, axis: number): Expr {
    return this.perValue.name("extent", () => owner().op("shape_of", { dtype: "int64" }).at(0, axis));
  }

  /** The value of an atom of tensor type. Each `?` in `dims` gets a name. */
  valueOf(atom: Atom, dtype: DType, dims: readonly Dim[], origin: Origin, recipe?: Recipe): Value {
    const shape = dims.map((dim, axis) => (dim === "?" ? this.nameExtent(() => value, axis) : dim));
    const value: Value = new Value(this, { dtype, shape, origin, atom, recipe });
    return value;
  }

  atomOf(value: Value): Atom {
    return value.parts.atom ?? runWork(this.computeHere(value));
  }

  private *computeHere({ parts }: Value): Work<Atom> {
    const recipe = parts.recipe!;
    const known = this.computed.get(recipe);
    if (known) return known;
    for (const leaf of leavesOf(recipe.args)) if (!leaf.parts.atom) yield* descend(this.computeHere(leaf));
    const atom = this.call(recipe, tensorType(parts.dtype, parts.shape));
    this.computed.set(recipe, atom);
    return atom;
  }

  private call({ op, args, attrs }: Recipe, type?: Type): Local {
    const atomOf = (arg: Nested<Value>): Atom => (isTuple(arg) ? this.tuple(arg.map(atomOf)) : this.atomOf(arg));
    const atoms = args.map(atomOf);
    const types = atoms.map((atom) => atom.type);
    return this.bind({ kind: "op", op, args: atoms, attrs }, type ?? orRefuse(this.rules.resultType(op, types, attrs)));
  }

  /** A call as Relay spells it: each attribute that depends on data becomes `?` and one more operand. */
  private spelled(recipe: Recipe): Recipe {
    if (!someAttribute(recipe.attrs, (value) => isExpr(value) && isPerValue(value))) return recipe;
    const args = [...recipe.args];
    const attrs = mapAttributes(recipe.attrs, (value) => {
      if (!isExpr(value) || !isPerValue(value)) return value;
      args.push(this.perValue.compute(value).cast("int64"));
      return "?";
    });
    return { op: recipe.op, args, attrs };
  }

  /** The result of an operator, or its first field if it gives a tuple. */
  apply(op: string, args: readonly Nested<Value>[], given: Attributes = {}): Value {
    const attrs = someAttribute(given, isExpr) ? mapAttributes(given, plainAttribute) : given;
    const recipe = { op, args, attrs };
    const type = orRefuse(this.rules.resultType(op, args.map(typeOf), attrs));
    const { dtype, shape: dims } = (type.kind === "tuple" ? type.fields[0] : type) as TensorType;
    const spelled = this.spelled(recipe);
    const operands = leavesOf(spelled.args);
    let origin = someAttribute(attrs, isExpr) ? FROM_SIZES : CONSTANT;
    for (const operand of operands) origin = mergeOrigins(origin, operand.parts.origin);

    if (origin === CONSTANT && type.kind === "tensor") {
      if (!dims.includes("?"))
        return this.folded(new Value(this, { dtype, shape: dims as Expr[], origin, recipe }), operands);
      // Only the elements tell the shape.
      if (operands.every((operand) => operand.count! <= MAX_LIST))
        return this.constant(toBytes(evaluateRecipe(recipe)));
      origin = VARYING;
    }
    const isExact =
      spelled === recipe && !operands.some((operand) => operand.shape.some((extent) => isPerValue(extent)));
    let atom: Atom = this.call(spelled, isExact ? type : undefined);
    if (atom.type.kind === "tuple") atom = this.bind({ kind: "project", tuple: atom, index: 0 }, atom.type.fields[0]!);
    const value = this.valueOf(atom, dtype, dims, origin, recipe);
    const elements = origin.sizes && origin.settings.length === 0 ? literalElements(value) : undefined;
    if (elements) return this.constant(elements);
    if (value.shape.some(isUnwieldy))
      return value.withShape(
        value.shape.map((extent, axis) => (isUnwieldy(extent) ? this.nameExtent(() => value, axis) : extent)),
      );
    // Relay sees no equality between two `?`, so it may have lost an extent that is known here.
    const isVague = !isExact && op !== "with_shape" && !typeEquals(atom.type, tensorType(dtype, dims.map(relayDim)));
    return isVague ? value.op("with_shape", { shape: value.shape }) : value;
  }

  private folded(value: Value, operands: readonly Value[]): Value {
    if (!operands.every((operand) => operand.constant)) return value;
    const shape = value.shape.map((extent) => constantOf(extent)!);
    if (RESHAPES.has(value.parts.recipe!.op)) return this.constant({ ...operands[0]!.constant!, shape });
    const rows = leadingRows(value.parts.recipe!, shape);
    if (rows) return this.constant(rows);
    if (!isSmall(value) || !operands.every(isSmall)) return value;
    return this.constant(toBytes(evaluateRecipe(value.parts.recipe!)));
  }
}

/** A part of a constant along its first axis, which is a view of its bytes. */
function leadingRows({ op, args, attrs }: Recipe, shape: readonly number[]): TensorBytes | undefined {
  if (op !== "narrow" || attrs.axis !== 0) return undefined;
  const { dtype, bytes } = (args[0] as Value).constant!;
  const [start, rowBytes] = [attrs.start as number, elementCount(shape.slice(1)) * byteWidth(dtype)];
  return { dtype, shape, bytes: bytes.subarray(start * rowBytes, (start + shape[0]!) * rowBytes) };
}

function plainAttribute(value: Attributes[string]): Attributes[string] {
  const plain = isExpr(value) ? simplified(value) : value;
  return isExpr(plain) && plain.kind === "literal" ? plain.value : plain;
}
