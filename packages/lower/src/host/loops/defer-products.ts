// The gradient of a weight that a loop uses is a sum of one thin product from each turn, and adding each in its turn
// reads and writes the whole gradient for a multiplication or two. So a turn only notes the two factors. Whenever
// enough have gathered, and when the loop ends, one deep product adds them all at the speed of a register tile.
import {
  add,
  at,
  compute,
  type Expr,
  eq,
  freshAxes,
  instantiate,
  int,
  isFloat,
  lt,
  mul,
  reduce,
  renameAxes,
  select,
  type Tensor,
  type Variable,
  variable,
} from "@residua/ir-core";
import type { Instruction, Operators, Procedure } from "../flow.js";
import { typesOf } from "../records.js";
import { type Addition, findAdditions } from "./accumulators.js";
import { regionOf, rewriteInstructions } from "./blocks.js";
import { fresh, type Loop } from "./loop.js";
import { fillRow, makeRows } from "./rows.js";
import { countOf, depthOf, holderFor, Inputs, type Product, productIn, throughTransposition } from "./tensors.js";

/** Sums of this many terms hide the cost of loading and storing an accumulator. */
const DEEP_ENOUGH = 64;
const FEWEST_TURNS = 4;
const FEWEST_ELEMENTS = 256;

function thinProduct(term: Tensor): Product | undefined {
  const product = productIn(throughTransposition(term));
  if (!product || !isFloat(term.dtype) || !(countOf(term.shape) >= FEWEST_ELEMENTS)) return undefined;
  const noted = product.factors.reduce((sum, { tensor }) => sum + countOf(tensor.shape), 0);
  const depth = depthOf(product);
  return depth > 0 && depth * FEWEST_TURNS <= DEEP_ENOUGH && 2 * noted <= countOf(term.shape) ? product : undefined;
}

interface Deferral extends Addition {
  readonly products: readonly Product[];
}

function deferralOf(addition: Addition): Deferral[] {
  const products = addition.terms.map(thinProduct);
  const terms = addition.terms.filter((_, i) => !products[i]);
  return terms.length < products.length
    ? [{ ...addition, terms, products: products.filter((product) => !!product) }]
    : [];
}

const plus = (a: Tensor, b: Tensor): Tensor =>
  compute(a.shape, (...axes) => add(at(a, ...axes), at(b, ...axes)), "add");

/** The sum of `product` over the first `turns` rows of what has been noted of its factors. */
function overTurns({ tensor, summed, factors }: Product, turns: Expr, noted: (factor: Tensor) => Tensor): Tensor {
  return compute(tensor.shape, (...axes) => {
    const values = new Map<Variable, Expr>(tensor.axes.map((axis, i) => [axis, axes[i]!]));
    const over = [...freshAxes([turns]), ...renameAxes(summed, values)];
    const [a, b] = factors.map(({ tensor: factor, indices }) =>
      at(noted(factor), over[0]!.variable, ...indices.map((index) => instantiate(index, values))),
    );
    return reduce("sum", over, mul(a!, b!));
  });
}

/** It takes the accumulators, the rows of each factor and the number of rows that are filled. */
function settler({ context }: Loop, deferrals: readonly Deferral[], factors: readonly Tensor[]): Procedure {
  const results = deferrals.map(({ result }) => fresh(result));
  const translate = () => {
    const [accumulators, buffers, count] = [
      results.map(fresh),
      factors.map(() => variable("rows", "address")),
      variable("count"),
    ];
    const [inputs, turns] = [new Inputs(), context.freshSize("%turns")];
    const rows = new Map(
      factors.map((factor, i) => [factor, inputs.add(buffers[i]!, factor.dtype, [turns, ...factor.shape])]),
    );
    const sums = deferrals.map(({ accumulator: { dtype, shape }, products }, i) => {
      const totals = products.map((product) => overTurns(product, turns, (factor) => rows.get(factor)!));
      return [results[i]!, totals.reduce(plus, inputs.add(accumulators[i]!, dtype, shape))] as const;
    });
    const region = regionOf(sums, inputs.holders);
    for (const [, sum] of sums) region.origins.set(sum, { op: "products of many turns" });
    const body: Instruction[] = [
      { kind: "size", size: turns, value: count },
      region,
      { kind: "return", values: results },
    ];
    return { params: [...accumulators, ...buffers, count], body };
  };
  return { name: `settle_${context.count("settle")}`, results: typesOf(results), translate };
}

/** Gives `results` the values of `sums`, with `count` rows of `buffers` added if `condition` holds. */
function settleIf(
  condition: Expr,
  callee: Procedure,
  [sums, buffers, count]: readonly [readonly Variable[], readonly Variable[], Expr],
  results: readonly Variable[],
): Instruction {
  const settled = results.map(fresh);
  const settle: Instruction[] = [
    { kind: "call", callee, args: [...sums, ...buffers, count], results: settled },
    { kind: "yield", values: settled },
  ];
  return { kind: "branch", selector: condition, arms: [settle, [{ kind: "yield", values: sums }]], results };
}

function defer(loop: Loop, region: Operators, deferrals: readonly Deferral[]): Instruction[] {
  const products = deferrals.flatMap((deferral) => deferral.products);
  const factors = [...new Set(products.flatMap((product) => product.factors.map((factor) => factor.tensor)))];
  const capacity = Math.ceil(DEEP_ENOUGH / Math.max(...products.map(depthOf)));
  const settle = settler(loop, deferrals, factors);

  const [counter, buffers] = [variable("counter", "address"), factors.map(() => variable("rows", "address"))];
  loop.opening.push(
    { kind: "construct", result: counter, tag: 0, fields: [int(0)] },
    ...factors.map((factor, i) => makeRows(buffers[i]!, factor, capacity)),
  );
  loop.closings.push((results) => {
    const [count, sums] = [variable("count"), deferrals.map(({ place }) => results[place]!)];
    const settled = sums.map(fresh);
    for (const [i, { place }] of deferrals.entries()) results[place] = settled[i]!;
    return [
      { kind: "unpack", record: counter, results: [count] },
      settleIf(lt(0, count), settle, [sums, buffers, count], settled),
    ];
  });

  const results = new Map(region.results);
  for (const { result } of deferrals) results.delete(result);
  const holders = new Map(Array.from(results, ([holder, tensor]) => [tensor, holder]));
  function hold(tensor: Tensor): Variable {
    if (tensor.kind === "placeholder") return region.holders.get(tensor)!;
    const holder = holders.get(tensor) ?? holderFor(tensor.name, tensor);
    holders.set(tensor, holder);
    results.set(holder, tensor);
    return holder;
  }
  const sums = deferrals.map(({ accumulator, terms }) => hold(terms.reduce(plus, accumulator)));
  const [cell, rows] = [loop.carry("counter", counter), buffers.map((buffer) => loop.carry("rows", buffer))];
  const [count, isFull, next] = [variable("count"), variable("full", "bool"), variable("count")];
  const fills = factors.map((factor, i) => fillRow(rows[i]!, factor, count, hold(factor)));
  return [
    { ...region, results },
    { kind: "unpack", record: cell, results: [count] },
    ...fills,
    { kind: "let", result: isFull, value: eq(count, capacity - 1) },
    { kind: "let", result: next, value: select(isFull, 0, add(count, 1)) },
    { kind: "write", cell, values: [next] },
    settleIf(
      isFull,
      settle,
      [sums, rows, int(capacity)],
      deferrals.map(({ result }) => result),
    ),
  ];
}

export function deferProducts(loop: Loop): void {
  const byRegion = new Map<Instruction, Deferral[]>();
  for (const deferral of findAdditions(loop).flatMap(deferralOf))
    byRegion.set(deferral.region, [...(byRegion.get(deferral.region) ?? []), deferral]);
  const exits = loop.exits();
  loop.body = rewriteInstructions(loop.body, (instruction, block) => {
    const deferrals = exits.has(block) ? undefined : byRegion.get(instruction);
    return deferrals ? defer(loop, deferrals[0]!.region, deferrals) : [instruction];
  });
}
