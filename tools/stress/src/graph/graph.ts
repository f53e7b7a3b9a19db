// Builds a graph of operator calls by trial: a proposed call is kept if the operator accepts it. Each call is
// evaluated at once, so the graph knows which floats must come out the same on every target, however their sums are
// ordered. Only those reach an operator that would turn a rounding error into a different answer.
import {
  type Attributes,
  type AttributeValue,
  type Dim,
  type DType,
  elementAt,
  elementCount,
  isFloat,
  isHalf,
  isSigned,
  limitsOf,
  printType,
  type Scalar,
  size,
  type TensorType,
  type TensorValue,
  type Type,
  tensorOfElements,
  tensorType,
  tupleType,
  typeEquals,
} from "@residua/ir-core";
import { evaluateOperator, isTuple, leavesOf, mapNested, type Nested, OPERATORS, typeRules } from "@residua/ops";
import * as E from "fp-ts/lib/Either.js";
import { type Choices, seededRandom } from "../choices.js";
import { tupleText } from "../control/sorts.js";
import type { Tolerance } from "../sample.js";

export interface Role {
  /** Whether its value is given at compile time. */
  readonly isConstant: boolean;
  /** Whether a gradient is taken with respect to it. */
  readonly isVaried: boolean;
}

/** The whole numbers that the elements of a parameter lie among, or for weights, how many terms each sum has. */
export type Content = { readonly range: readonly [number, number] } | { readonly fanIn: number };

export interface Node extends Tolerance {
  readonly name: string;
  readonly type: TensorType;
  readonly value: TensorValue;
  readonly allFinite: boolean;
  /** Only a parameter has one. */
  readonly role?: Role | undefined;
}

/** What an operator does to rounding errors: passes them on, adds one, adds many, or adds them even to exact input. */
export type Rounding = "none" | "once" | "sums" | "always";

export interface Proposal {
  readonly op: string;
  readonly operands: readonly Nested<Node>[];
  readonly attrs?: Attributes;
  readonly rounding: Rounding;
  /** Whether its result, or only its slope, can jump. */
  readonly jumps?: "value" | "slope" | undefined;
  /** Operations for each element of the result. */
  readonly work?: number;
}

export interface GraphStyle {
  readonly maxElements: number;
  /** The most operations for one call. */
  readonly maxWork: number;
  readonly dtypes: readonly DType[];
  readonly symbolic: boolean;
  readonly specials: boolean;
  readonly differentiated: boolean;
}

const EXTENTS = [
  [1, 2, 3, 4, 5, 6, 7, 8],
  [9, 12, 14, 15, 16, 17, 24, 31, 32, 33],
  [48, 63, 64, 65, 100, 128, 130, 257, 1000, 4099],
];
const LARGEST = 4096;

const roundingError = (dtype: DType) =>
  dtype === "bfloat16" ? 0.06 : isHalf(dtype) ? 0.01 : dtype === "float32" ? 1e-4 : 1e-10;

function attributeText(value: AttributeValue): string {
  if (Array.isArray(value)) return `[${value.map(attributeText).join(", ")}]`;
  if (typeof value === "boolean") return value ? "True" : "False";
  if (typeof value === "number") return Number.isInteger(value) ? `${value}` : `${value}f64`;
  return value === null ? "None" : JSON.stringify(value);
}

function callText({ op, operands, attrs = {} }: Proposal): string {
  const text = (operand: Nested<Node>): string => (isTuple(operand) ? tupleText(operand.map(text)) : operand.name);
  const named = Object.entries(attrs).map(([key, value]) => `${key}=${attributeText(value)}`);
  return `${op}(${[...operands.map(text), ...named].join(", ")})`;
}

const keepsType = (result: Node, operand: Node): boolean =>
  typeEquals(result.type, operand.type) && `${result.value.shape}` === `${operand.value.shape}`;

function measure(value: TensorValue): { largest: number; allFinite: boolean; isShort: boolean } {
  const found = { largest: 0, allFinite: true, isShort: true };
  for (let i = 0; isFloat(value.dtype) && i < value.data.length; i++) {
    const x = elementAt(value, i) as number;
    if (!Number.isFinite(x)) found.allFinite = false;
    else found.largest = Math.max(found.largest, Math.abs(x));
    found.isShort &&= !Number.isFinite(x) || Number.isInteger(x * 64);
  }
  return found;
}

export class Graph {
  readonly nodes: Node[] = [];
  readonly lines: string[] = [];
  readonly used = new Set<Node>();
  private readonly rules = typeRules(OPERATORS);

  constructor(readonly style: GraphStyle) {}

  extent(choices: Choices, most: number = this.style.maxElements): number {
    if (choices.chance(0.015)) return 0;
    const groups = EXTENTS.map((group) => group.filter((extent) => extent <= Math.max(most, 1))).filter(
      (g) => g.length > 0,
    );
    return choices.pick(
      choices.weighted(groups.map((group, i) => [this.style.maxElements > 500 ? 1 : 3 ** -i, group])),
    );
  }

  shape(choices: Choices, rank: number = choices.pick([1, 2, 2, 3, 3, 4, 4, 0, 5])): number[] {
    const shape: number[] = [];
    while (shape.length < rank) {
      const room = this.style.maxElements / Math.max(1, elementCount(shape)) / 2 ** (rank - shape.length - 1);
      shape.splice(choices.between(0, shape.length), 0, this.extent(choices, room));
    }
    return shape;
  }

  /** A new parameter. Floats are small multiples of a quarter, so that their products and sums are exact. */
  parameter(choices: Choices, dtype: DType, shape: readonly number[], content?: Content): Node {
    const range = content && "range" in content ? content.range : undefined;
    const fanIn = content && "fanIn" in content ? content.fanIn : undefined;
    const unit = 2 ** -(2 + Math.ceil(Math.log2(Math.max(1, fanIn ?? 1)) / 2));
    const random = seededRandom(choices.between(0, 999));
    const within = (least: number, most: number) => least + Math.floor(random() * (most - least + 1));
    const hasSpecials = this.style.specials && !content && choices.chance(0.5);
    const specials: readonly Scalar[] = [...limitsOf(dtype), ...(isFloat(dtype) ? [Number.NaN, -0] : [])];
    const element = (): Scalar => {
      if (hasSpecials && random() < 0.1) return specials[within(0, specials.length - 1)]!;
      if (range) return within(...range);
      return isFloat(dtype)
        ? within(-6, 6) * unit
        : dtype === "bool"
          ? within(0, 1)
          : within(isSigned(dtype) ? -9 : 0, 9);
    };
    const value = tensorOfElements(dtype, shape, Array.from({ length: elementCount(shape) }, element));
    const dimOf = (extent: number): Dim | number =>
      this.style.symbolic && (fanIn === undefined || choices.chance(0.2))
        ? choices.weighted<Dim | number>([
            [5, extent],
            [3, size(`n${extent}`)],
            [1, "?"],
          ])
        : extent;
    const { largest, allFinite } = measure(value);
    const type = tensorType(dtype, shape.map(dimOf));
    const isConstant = choices.chance(fanIn === undefined ? 0.35 : 0.8) && !type.shape.includes("?");
    const role = { isConstant, isVaried: !choices.chance(0.25) && isFloat(dtype) };
    return this.add({ name: `%p${this.nodes.length}`, type, value, relative: 0, scale: largest, allFinite, role });
  }

  /** A recent node that passes `test`. */
  find(choices: Choices, test: (node: Node) => boolean): Node | undefined {
    const found = this.nodes.filter((node) => (!node.role || this.used.has(node)) && test(node)).reverse();
    const place = choices.weighted([
      [12, 0],
      [3, 1],
      [2, 2],
      [1, 3],
      [1, 5],
      [1.5, -1],
    ]);
    return place < 0 ? undefined : found[place % Math.max(1, found.length)];
  }

  /** The first result of the call, unless it was turned down. */
  propose(proposal: Proposal): Node | undefined {
    return this.bind(this.evaluate(proposal), proposal.operands, callText(proposal));
  }

  /**
   * The call, under control flow that the compiler cannot see through: fed its own result in a loop, or in one arm of
   * a branch. Its first operand is what the loop carries, and what the other arm gives.
   */
  proposeUnderControl(choices: Choices, proposal: Proposal): Node | undefined {
    const [first, ...rest] = proposal.operands;
    const once = this.evaluate(proposal);
    if (!first || isTuple(first) || once?.length !== 1 || !keepsType(once[0]!, first)) return this.propose(proposal);
    const isLoop = choices.chance(0.6);
    const turns = choices.between(0, isLoop ? 3 : 1);
    let state: Node | undefined = first;
    for (let turn = 0; state && turn < turns; turn++)
      state = this.evaluate({ ...proposal, operands: [state, ...rest] })?.[0];
    const count = this.parameter(choices, "int32", [], { range: [turns, turns] });
    const type = printType(first.type);
    const next = callText({ ...proposal, operands: [{ ...first, name: "%state" }, ...rest] });
    const turn = `if (%left > 0) { %loop(%left - 1, ${next}) } else { %state }`;
    const text = isLoop
      ? `(let %loop = fn(%left: int32, %state: ${type}) -> ${type} { ${turn} }; %loop(${count.name}, ${first.name}))`
      : `if (${count.name} > 0) { ${callText(proposal)} } else { ${first.name} }`;
    const { name } = once[0]!;
    return this.bind(state && [{ ...state, name, role: undefined }], [count, ...proposal.operands], text);
  }

  private bind(nodes: readonly Node[] | undefined, operands: Proposal["operands"], text: string): Node | undefined {
    if (!nodes) return undefined;
    this.lines.push(`let %v${this.lines.length} = ${text};`);
    for (const source of leavesOf<Node>(operands)) this.used.add(source);
    for (const node of nodes.toReversed()) this.add(node);
    return nodes[0];
  }

  private evaluate(proposal: Proposal): Node[] | undefined {
    const { op, operands, attrs = {}, rounding, jumps } = proposal;
    const sources = leavesOf<Node>(operands);
    const isExact = sources.every(({ relative }) => relative === 0);
    if (!isExact && (jumps === "value" || (jumps && this.style.differentiated))) return undefined;
    const typeOf = (operand: Nested<Node>): Type => (isTuple(operand) ? tupleType(operand.map(typeOf)) : operand.type);
    const type = this.rules.resultType(op, operands.map(typeOf), attrs);
    if (E.isLeft(type) || !this.isAffordable(proposal)) return undefined;
    const values = operands.map((operand) => mapNested(operand, ({ value }) => value));
    const result = evaluateOperator(OPERATORS, op, values, attrs);
    if (E.isLeft(result)) return undefined;
    const name = `%v${this.lines.length}`;
    const scale = Math.max(0, ...sources.map((source) => source.scale));
    const nodes = leavesOf(result.right).map((value, i): Node => {
      const { largest, allFinite, isShort } = measure(value);
      const rounds =
        rounding === "always" ||
        (rounding === "sums" && isHalf(value.dtype)) ||
        (rounding !== "none" && !(isShort && isExact));
      const relative = Math.max(rounds ? roundingError(value.dtype) : 0, ...sources.map((source) => source.relative));
      const own =
        type.right.kind === "tuple"
          ? { name: `${name}.${i}`, type: type.right.fields[i]! }
          : { name, type: type.right };
      return {
        name: own.name,
        type: own.type as TensorType,
        value,
        allFinite,
        relative: isFloat(value.dtype) ? relative : 0,
        scale: Math.max(largest, isExact && !rounds ? 0 : scale),
      };
    });
    // An infinity that arithmetic has made may hang on a rounding error, or on the sign of a zero.
    const mayBeSpecial =
      sources.every((node) => node.role) || (isExact && rounding !== "always" && !jumps) || rounding === "none";
    const isWild = (node: Node) =>
      node.scale > LARGEST || (!node.allFinite && (this.style.differentiated || !mayBeSpecial));
    return nodes.some(isWild) ? undefined : nodes;
  }

  private isAffordable({ op, operands, attrs = {}, work = 1 }: Proposal): boolean {
    const typeOf = (operand: Nested<Node>): Type =>
      isTuple(operand) ? tupleType(operand.map(typeOf)) : tensorType(operand.value.dtype, operand.value.shape);
    const result = this.rules.resultType(op, operands.map(typeOf), attrs);
    if (E.isLeft(result) || result.right.kind !== "tensor") return E.isRight(result);
    const elements = elementCount(
      result.right.shape.map((dim) => (dim !== "?" && dim.kind === "literal" ? Number(dim.value) : 1)),
    );
    const { maxElements, maxWork } = this.style;
    return result.right.shape.length <= 6 && elements <= 4 * maxElements && elements * work <= maxWork;
  }

  private add(node: Node): Node {
    this.nodes.push(node);
    return node;
  }
}
