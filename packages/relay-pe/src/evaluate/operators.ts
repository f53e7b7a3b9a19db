import {
  type Atom,
  attempt,
  type Binding,
  constant,
  constantOf,
  elementCount,
  fromBytes,
  isInteger,
  placeholder,
  type Tensor,
  type Term,
  type Type,
  type TypeRules,
  tensorsInOrder,
  toBytes,
  typeEquals,
} from "@residua/ir-core";
import {
  attributesKey,
  evaluateOperator,
  evaluateTensors,
  isExpr,
  type OperandValue,
  type OperatorTable,
  someAttribute,
} from "@residua/ops";
import * as E from "fp-ts/lib/Either.js";
import { noteFolding } from "./counters.js";
import { type Emitter, isInScope } from "./emitter.js";
import { type Compound, type Dynamic, isClosed, keyOf, type Partial } from "./partial.js";
import type { Residualiser } from "./residualise.js";

type Operation = Extract<Term, { kind: "op" }>;

/** Larger constants are left for lowering, which folds them through compiled kernels. */
const MAX_FOLDED_ELEMENTS = 256;
const MAX_FOLDING_WORK = 1 << 17;
const WORK_PER_STEP = 1024;

/** How many elements a value of this type has, which is infinite unless its shapes are static. */
function elementsIn(type: Type): number {
  if (type.kind === "tuple") return type.fields.reduce((total, field) => total + elementsIn(field), 0);
  const shape = type.kind === "tensor" ? type.shape.map((dim) => (dim === "?" ? undefined : constantOf(dim))) : [];
  return shape.every((extent) => extent !== undefined) ? elementCount(shape) : Number.POSITIVE_INFINITY;
}

const knownValue = (value: Partial): OperandValue =>
  value.kind === "tensor" ? fromBytes(value.atom.value) : (value as Compound).parts.map(knownValue);

const operandKey = (value: Partial): string =>
  value.kind === "tuple" ? `(${value.parts.map(operandKey).join()})` : keyOf(value);

const isSymbolic = ({ attrs }: Operation): boolean =>
  someAttribute(attrs, (value) => isExpr(value) && value.kind !== "literal");

/** Folds an operator call, or finds an equal one that has been made, or else leaves it. */
export class OperatorEvaluator {
  private readonly made = new Map<string, Dynamic>();

  constructor(
    private readonly emitter: Emitter,
    private readonly residualiser: Residualiser,
    private readonly table: OperatorTable,
    private readonly rules: TypeRules,
  ) {}

  apply(term: Operation, args: readonly Partial[], { local, span }: Binding): Partial {
    const type = this.resultType(term, args, local.type);
    const folded = type && this.fold(term, args, type);
    if (folded) {
      const value = this.partial(folded);
      noteFolding(args, type.kind === "tensor" && type.dtype === "bool", value.stamp);
      return value;
    }
    const key = `${term.op} ${args.map(operandKey).join()} ${attributesKey(term.attrs)}`;
    const equal = this.made.get(key);
    if (isInScope(equal)) return equal;
    let atoms: Atom[] = args.map((arg) => this.residualiser.atom(arg));
    // Extents that were `?` have turned out not to agree. That stays an error at run time.
    if (!type) atoms = atoms.map((atom, i) => this.emitter.emit(atom, term.args[i]!.type, "t", span).atom);
    const result = this.emitter.emit({ ...term, args: atoms }, type ?? local.type, local.name, span);
    this.made.set(key, result);
    return result;
  }

  private resultType(term: Operation, args: readonly Partial[], declared: Type): Type | undefined {
    if (args.every(({ type }, i) => type === term.args[i]!.type || typeEquals(type, term.args[i]!.type)))
      return declared;
    const types = args.map(({ type }) => type);
    const result = this.rules.resultType(term.op, types, term.attrs);
    return E.isRight(result) ? result.right : undefined;
  }

  private fold(term: Operation, args: readonly Partial[], type: Type): OperandValue | undefined {
    if (!args.every(isClosed)) return this.foldFromShapes(term, args, type);
    if (isSymbolic(term)) return undefined;
    const read = args.reduce((total, arg) => total + elementsIn(arg.type), 0);
    const written = elementsIn(type);
    const work = read * Math.max(written, 1);
    if (written > MAX_FOLDED_ELEMENTS || work > MAX_FOLDING_WORK) return undefined;
    this.emitter.steps += Math.floor(work / WORK_PER_STEP);
    const result = evaluateOperator(this.table, term.op, args.map(knownValue), term.attrs, new Map());
    return E.isRight(result) ? result.right : undefined;
  }

  /** A short vector of integers may tell of its one operand's shape, and read none of its elements. */
  private foldFromShapes(term: Operation, args: readonly Partial[], type: Type): OperandValue | undefined {
    const operand = args[0]!.type;
    if (args.length !== 1 || operand.kind !== "tensor" || !Number.isFinite(elementsIn(operand))) return undefined;
    if (type.kind !== "tensor" || type.shape.length !== 1 || !isInteger(type.dtype)) return undefined;
    if (elementsIn(type) > operand.shape.length || isSymbolic(term)) return undefined;
    const input = placeholder("x", operand.dtype, operand.shape as Tensor["shape"]);
    const result = attempt(() => {
      const output = this.table.lookup(term.op)!.apply([input], term.attrs, () => {}) as Tensor;
      return tensorsInOrder([output]).includes(input) ? undefined : evaluateTensors([output], new Map(), new Map())[0];
    });
    return E.isRight(result) ? result.right : undefined;
  }

  private partial(value: OperandValue): Partial {
    const { clock } = this.emitter;
    return "dtype" in value
      ? clock.tensor(constant(toBytes(value)))
      : clock.tuple(value.map((field) => this.partial(field)));
  }
}
