import {
  arithmeticType,
  cast,
  type DType,
  type Expr,
  int,
  mul,
  printExpr,
  refuse,
  type Tensor,
} from "@residua/ir-core";
import { dtypeName, flag, optional, orElse, symbolic, text } from "../attributes.js";
import { operator } from "../define.js";
import { converted, element, fold, type Index, tabulate } from "../elements.js";
import { agree, broadcastShapes, type Need, type Shape, showShape, stretchIndex } from "../extents.js";
import { commonDType, numbers, ranked, rankFrom, tensors } from "../operands.js";
import type { Operator } from "../operator.js";

/** The sum over `extents` of the products of two elements. 16-bit floats are multiplied and added in float32. */
export function contract(extents: Shape, factors: (index: Index) => readonly [Expr, Expr]): Expr {
  let dtype!: DType;
  const total = fold("sum", extents, (index) => {
    const [a, b] = factors(index);
    dtype = a.type as DType;
    return mul(cast(arithmeticType(dtype), a), cast(arithmeticType(dtype), b));
  });
  return cast(dtype, total);
}

/** Both operands in `dtype`, or as they are if they have one dtype and no other is asked for. */
export function factorsIn(dtype: DType | undefined, a: Tensor, b: Tensor): [Tensor, Tensor] {
  const common = dtype ?? commonDType([a, b]);
  return [numbers(converted(a, common), "the result"), converted(b, common)];
}

interface Product {
  readonly a: Tensor;
  readonly b: Tensor;
  readonly out_dtype?: DType | undefined;
  readonly units?: Expr | undefined;
  readonly transpose_a: boolean;
  readonly transpose_b: boolean;
}

/** One side of a matrix product. A vector has no axis of its own in the result. */
function sideOf(x: Tensor, sharedIsLast: boolean) {
  const [batch, matrix] = [x.shape.slice(0, -2), x.shape.slice(-2)];
  const shared = sharedIsLast ? matrix.length - 1 : 0;
  const read = (batchShape: Shape, batchIndex: Index, own: Index, step: Expr) =>
    element(x, [...stretchIndex(batch, batchShape, batchIndex), ...own.toSpliced(shared, 0, step)]);
  return { batch, length: matrix[shared]!, own: matrix.toSpliced(shared, 1), read };
}

function matrixProduct(product: Product, need: Need): Tensor {
  const [a, b] = factorsIn(product.out_dtype, product.a, product.b);
  const [left, right] = [sideOf(a, !product.transpose_a), sideOf(b, product.transpose_b)];
  const length = agree(left.length, right.length, need, () => {
    const [m, n] = [printExpr(left.length), printExpr(right.length)];
    return `the shapes ${showShape(a.shape)} and ${showShape(b.shape)} do not multiply: ${m} is not ${n}`;
  });
  const { units } = product;
  if (units)
    agree(units, right.own[0]!, need, () => `expected ${printExpr(units)} units, got weights ${showShape(b.shape)}`);
  const batch = broadcastShapes([left.batch, right.batch], need);
  return tabulate("matmul", [...batch, ...left.own, ...right.own], (index) => {
    const split = batch.length + left.own.length;
    return contract([length], ([step]) => [
      left.read(batch, index, index.slice(batch.length, split), step!),
      right.read(batch, index, index.slice(split), step!),
    ]);
  });
}

/** A tensor with a label for each axis. */
interface Labelled {
  readonly x: Tensor;
  readonly labels: readonly string[];
}

function parseEquation(equation: string, operands: readonly Tensor[]): { inputs: Labelled[]; output: string[] } {
  const [, sources, target] =
    /^([a-zA-Z.,]*)(?:->([a-zA-Z.]*))?$/.exec(equation.replaceAll(" ", "")) ??
    refuse(`expected an equation such as "ij,jk->ik", got "${equation}"`);
  const terms = sources!.split(",");
  if (terms.length !== operands.length) refuse(`"${equation}" names ${terms.length} operands, got ${operands.length}`);
  // The axes under an ellipsis get numbers as labels, counted from the right, as broadcasting aligns them.
  const expand = (term: string, hidden: number) =>
    [...term.replace("...", "*")].flatMap((label) =>
      label === "*" ? Array.from({ length: hidden }, (_, i) => `${hidden - i}`) : [label],
    );
  const hiddenCounts = terms.map((term, i) => Math.max(operands[i]!.shape.length - expand(term, 0).length, 0));
  const inputs = operands.map((x, i) => ({ x, labels: expand(terms[i]!, hiddenCounts[i]!) }));
  for (const [i, { x, labels }] of inputs.entries())
    if (labels.length !== x.shape.length || labels.includes("."))
      refuse(`"${terms[i]}" does not label the axes of the shape ${showShape(x.shape)}`);
  const all = inputs.flatMap(({ labels }) => labels);
  const lone = all.filter((label) => /\D/.test(label) && all.indexOf(label) === all.lastIndexOf(label)).sort();
  const output = expand(target ?? `...${lone.join("")}`, Math.max(...hiddenCounts));
  if (output.some((label, i) => !all.includes(label) || output.indexOf(label) !== i))
    refuse(`the result of "${equation}" has a label that is new or repeated`);
  return { inputs, output };
}

/** Multiplies one or two operands, and sums over every label that is not in `output`. */
function contractLabels(inputs: readonly Labelled[], output: readonly string[], need: Need): Labelled {
  const extents = new Map<string, Expr>();
  for (const { x, labels } of inputs)
    for (const [axis, label] of labels.entries())
      extents.set(label, broadcastShapes([[extents.get(label) ?? int(1)], [x.shape[axis]!]], need)[0]!);
  const summed = [...extents.keys()].filter((label) => !output.includes(label));
  const extentsOf = (labels: readonly string[]) => labels.map((label) => extents.get(label)!);
  const result = tabulate("einsum", extentsOf(output), (index) => {
    const read = ({ x, labels }: Labelled, steps: Index) => {
      const places = labels.map((label) => index[output.indexOf(label)] ?? steps[summed.indexOf(label)]!);
      return element(x, stretchIndex(x.shape, extentsOf(labels), places));
    };
    const [a, b] = inputs;
    if (!b) return fold("sum", extentsOf(summed), (steps) => read(a!, steps));
    return contract(extentsOf(summed), (steps) => [read(a!, steps), read(b, steps)]);
  });
  return { x: result, labels: output };
}

function einsum(operands: readonly Tensor[], equation: string, need: Need): Tensor {
  numbers(operands[0]!, "the operands");
  const { inputs, output } = parseEquation(equation, operands);
  while (inputs.length > 2) {
    const pair = inputs.splice(0, 2);
    const isNeeded = (label: string) => output.includes(label) || inputs.some(({ labels }) => labels.includes(label));
    inputs.unshift(contractLabels(pair, [...new Set(pair.flatMap(({ labels }) => labels))].filter(isNeeded), need));
  }
  return contractLabels(inputs, output, need).x;
}

const out_dtype = optional(dtypeName);
const units = optional(symbolic);
const PRODUCT = { out_dtype, transpose_a: orElse(flag, false), transpose_b: orElse(flag, false) };

export const PRODUCTS: readonly Operator[] = [
  operator("nn.dense", { x: rankFrom(numbers, 1), w: ranked(numbers, 2) }, { units, out_dtype }, (args, need) =>
    matrixProduct({ ...args, a: args.x, b: args.w, transpose_a: false, transpose_b: true }, need),
  ),
  operator("nn.matmul", { a: rankFrom(numbers, 1), b: rankFrom(numbers, 2) }, { units, ...PRODUCT }, matrixProduct),
  operator("nn.batch_matmul", { a: ranked(numbers, 3), b: ranked(numbers, 3) }, PRODUCT, matrixProduct),
  operator("matmul", { a: rankFrom(numbers, 1), b: rankFrom(numbers, 1) }, PRODUCT, matrixProduct),
  operator("einsum", { operands: tensors }, { equation: text }, (args, need) =>
    einsum(args.operands, args.equation, need),
  ),
];
