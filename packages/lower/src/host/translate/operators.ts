import {
  type Attributes,
  at,
  attempt,
  type Binding,
  byteWidth,
  cast,
  compute,
  constantOf,
  constantTensor,
  type Expr,
  elementCount,
  eq,
  FALSE,
  le,
  literal,
  orRefuse,
  printExpr,
  readsTensor,
  refuse,
  scalarBytes,
  type Tensor,
  type TensorType,
  type Type,
  type Variable,
} from "@residua/ir-core";
import { isExpr, isTuple, leavesOf, mapNested, type Operand, sameExtent, someAttribute, VAST } from "@residua/ops";
import { MOST_TENSOR_BYTES } from "@residua/runtime";
import type { Context } from "./context.js";
import { ExtentNamer, hasDataExtents } from "./data-extents.js";
import { fieldsOf, type Meaning, tupleOf } from "./meaning.js";
import { scalarExpression } from "./scalars.js";
import type { Scope } from "./scope.js";

export interface TypedMeaning {
  readonly meaning: Meaning;
  readonly type: Type;
}

interface Application {
  readonly operands: ReadonlySet<Tensor>;
  readonly result: Operand;
  readonly requirements: readonly { readonly condition: Expr; readonly reason: string }[];
}

const fixedCount = (tensor: Tensor): number => elementCount(tensor.shape.map((extent) => constantOf(extent) ?? NaN));

/** Applies one operator to what its operands mean, and adds the result to the scope. */
export class OperatorCall {
  private hasPending = false;
  /** What a profile calls it. */
  private label = "";
  /** While every operand is a constant, the size of the largest. */
  private basis: number | undefined = 0;

  constructor(
    private readonly context: Context,
    private readonly scope: Scope,
    private readonly binding: Binding,
    private readonly op: string,
  ) {}

  /** `tensor` with the extents that `type` promises, once they are checked. */
  private conform(tensor: Tensor, type: TensorType): Tensor {
    const shape = tensor.shape.map((extent, axis) => {
      const dim = type.shape[axis]!;
      if (dim === "?" || sameExtent(dim, extent)) return extent;
      const reason = `${this.op}: expected ${printExpr(dim)} on axis ${axis} of an operand, got ${printExpr(extent)}`;
      this.scope.check(eq(extent, dim), reason, this.binding.span);
      return dim;
    });
    if (shape.every((extent, axis) => extent === tensor.shape[axis])) return tensor;
    this.basis = undefined;
    return compute(shape, (...axes) => at(tensor, ...axes));
  }

  private tensorOf(meaning: Meaning, type: TensorType): Tensor {
    if (meaning.kind === "literal") return constantTensor(scalarBytes(type.dtype, meaning.value));
    if (meaning.kind === "known") {
      if (this.basis !== undefined) this.basis = Math.max(this.basis, meaning.basis);
      return meaning.tensor;
    }
    this.basis = undefined;
    const pending = this.scope.pending(meaning);
    this.hasPending ||= pending !== undefined;
    return pending ?? this.scope.tensors.placeholderOf(meaning as Variable, type.dtype, type.shape as Expr[]);
  }

  private operandOf(meaning: Meaning, type: Type): Operand {
    if (type.kind === "tuple") return type.fields.map((field, i) => this.operandOf(fieldsOf(meaning)[i]!, field));
    const tensor = this.tensorOf(meaning, type as TensorType);
    return this.context.checksExtents ? this.conform(tensor, type as TensorType) : tensor;
  }

  private apply(args: readonly TypedMeaning[], attrs: Attributes): Application {
    const { span, local } = this.binding;
    const operator = this.context.operators.lookup(this.op) ?? refuse(`unknown operator ${this.op}`, span);
    const requirements: { condition: Expr; reason: string }[] = [];
    const operands = args.map(({ meaning, type }) => this.operandOf(meaning, type));
    const applied = attempt(() =>
      operator.apply(operands, attrs, (condition, reason) => requirements.push({ condition, reason })),
    );
    if (applied._tag === "Right" || !this.context.checksExtents)
      return { operands: new Set(leavesOf(operands)), result: orRefuse(applied, span), requirements };
    // The types allowed the call, and only what is known here of a `?` rules it out. It may never run.
    const standIn = (type: Type): Operand => {
      if (type.kind === "tuple") return type.fields.map(standIn);
      const { dtype, shape } = type as TensorType;
      return compute(
        shape.map((dim) => (dim === "?" ? 1 : dim)),
        () => literal(dtype, 0),
      );
    };
    this.basis = undefined;
    return {
      operands: new Set(),
      result: standIn(local.type),
      requirements: [{ condition: FALSE, reason: applied.left.message }],
    };
  }

  private needsData({ operands, result, requirements }: Application): boolean {
    if (requirements.some(({ condition }) => readsTensor(condition))) return true;
    // The gradient of a ragged sum measures its longest row, and no type shows that.
    return (this.context.checksExtents || this.op === "adjoint") && hasDataExtents(leavesOf(result), operands);
  }

  /** Checks the requirements, and then computes the extents that they protect. */
  private settleData({ operands, result, requirements }: Application): Operand {
    const { scope, context, binding } = this;
    const namer = new ExtentNamer(operands, (extent) => {
      const value = scope.evaluate(extent);
      scope.check(le(value, VAST), `${this.op}: an extent is over the limit of ${VAST}`, binding.span);
      const size = context.freshSize(`%${binding.local.name}.extent`);
      scope.emit({ kind: "size", size, value: cast("index", value) });
      return size;
    });
    for (const { condition, reason } of requirements)
      scope.check(
        readsTensor(condition) ? scope.evaluate(namer.expression(condition)) : condition,
        reason,
        binding.span,
      );
    this.basis = undefined;
    return mapNested(result, (tensor) => namer.tensor(tensor));
  }

  private meaningOf(result: Operand): Meaning {
    if (isTuple(result)) return tupleOf(result.map((field) => this.meaningOf(field)));
    const { scope, basis, binding } = this;
    const count = fixedCount(result);
    const bytes = count * byteWidth(result.dtype);
    if (bytes > MOST_TENSOR_BYTES)
      refuse(
        `${this.op}: the result takes ${bytes} bytes, and a tensor can take at most ${MOST_TENSOR_BYTES}`,
        binding.span,
      );
    const scalar = this.hasPending ? undefined : scalarExpression(result, scope);
    if (scalar) return scalar.kind === "literal" ? scalar : scope.let(binding.local.name, scalar);
    if (basis !== undefined && !Number.isNaN(count)) return { kind: "known", tensor: result, basis };
    return scope.compute(binding.local.name, result, this.label);
  }

  run(args: readonly TypedMeaning[], attrs: Attributes): Meaning {
    this.label = typeof attrs.of === "string" ? `${this.op} of ${attrs.of}` : this.op;
    if (someAttribute(attrs, isExpr)) this.basis = undefined;
    let application = this.apply(args, attrs);
    if (!this.needsData(application)) {
      for (const { condition, reason } of application.requirements)
        this.scope.check(condition, reason, this.binding.span);
      return this.meaningOf(application.result);
    }
    if (this.hasPending) {
      this.scope.close();
      this.hasPending = false;
      application = this.apply(args, attrs);
    }
    return this.meaningOf(this.settleData(application));
  }
}
