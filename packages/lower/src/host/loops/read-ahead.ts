// Batches the products that depend on the items of a list that a loop walks. The turns carry a block of products and
// the row that is next. When the block is used up, the next items are copied side by side and multiplied at once.
import { add, and, type Expr, eq, int, lt, type Variable, variable } from "@residua/ir-core";
import type { Call, Instruction, Operators, Procedure } from "../flow.js";
import { tagOf } from "../records.js";
import { Batch } from "./batch.js";
import { type Block, blocksOf, rewriteInstructions } from "./blocks.js";
import { fresh, type Loop } from "./loop.js";
import { fillRow, makeRows } from "./rows.js";
import { Inputs } from "./tensors.js";

type Unpack = Extract<Instruction, { kind: "unpack" }>;

const TURNS = 32;
/** An arm takes its subject apart first, and each candidate costs a pass over the arm. */
const MOST_LEADING_INSTRUCTIONS = 4;

/** A node of a list as a loop takes it apart. */
interface Walk {
  readonly node: Unpack;
  /** The parameter that holds the list. */
  readonly param: number;
  /** The field that the next turn takes. */
  readonly tail: Variable;
  readonly region: Operators;
  readonly batch: Batch;
}

function walkIn(loop: Loop, block: Block, calls: readonly Call[]): Walk[] {
  return block.slice(0, MOST_LEADING_INSTRUCTIONS).flatMap((node, at) => {
    const param = node.kind === "unpack" ? loop.params.indexOf(node.record as Variable) : -1;
    if (node.kind !== "unpack" || param < 0) return [];
    const [tail, ...others] = node.results.filter((field) => calls.some(({ args }) => args[param] === field));
    const region = block.find((later, i): later is Operators => i > at && later.kind === "operators");
    if (!tail || others.length > 0 || !region) return [];
    const batch = new Batch(
      region,
      (holder) => loop.steady.has(holder),
      (holder) => node.results.includes(holder as Variable),
    );
    return batch.products.length > 0 ? [{ node, param, tail, region, batch }] : [];
  });
}

/** It takes a list, the tag of its nodes, the number of rows that are filled and the buffers, and gives the new number. */
function gatherer({ context }: Loop, { node, tail, region, batch }: Walk): Procedure {
  const translate = () => {
    const [list, tag, count] = [variable("list", "address"), variable("tag", "int32"), variable("count")];
    const [next, total, fields] = [variable("count"), variable("count"), node.results.map(fresh)];
    const fieldFor = (original: Variable) => fields[node.results.indexOf(original)]!;
    const buffers = batch.sources().map(() => variable("rows", "address"));
    const gather: Instruction[] = [
      { kind: "unpack", record: list, results: fields },
      ...batch.sources().map((source, i) => fillRow(buffers[i]!, source, count, fieldFor(region.holders.get(source)!))),
      { kind: "let", result: next, value: add(count, 1) },
      { kind: "call", callee: procedure, args: [fieldFor(tail), tag, next, ...buffers], results: [total] },
      { kind: "return", values: [total] },
    ];
    const selector = and(lt(count, TURNS), eq(tagOf(list), tag));
    const body: Instruction[] = [
      { kind: "branch", selector, arms: [gather, [{ kind: "return", values: [count] }]], results: [] },
    ];
    return { params: [list, tag, count, ...buffers], body };
  };
  const procedure: Procedure = { name: `gather_${context.count("gather")}`, results: ["index"], translate };
  return procedure;
}

/** Computes `blocks` for the nodes from the one that `walk` is at. */
function refill(loop: Loop, walk: Walk, blocks: readonly Variable[]): Instruction[] {
  const { node, batch } = walk;
  const [tag, count, turns] = [variable("tag", "int32"), variable("count"), loop.context.freshSize("%turns")];
  const buffers = new Map(batch.sources().map((source) => [source, variable("rows", "address")]));
  const inputs = new Inputs();
  return [
    ...Array.from(buffers, ([source, buffer]) => makeRows(buffer, source, TURNS)),
    { kind: "let", result: tag, value: tagOf(node.record) },
    {
      kind: "call",
      callee: gatherer(loop, walk),
      args: [node.record, tag, int(0), ...buffers.values()],
      results: [count],
    },
    { kind: "size", size: turns, value: count },
    batch.ahead(blocks, turns, inputs, (source) =>
      inputs.add(buffers.get(source)!, source.dtype, [turns, ...source.shape]),
    ),
  ];
}

function readAheadOf(loop: Loop, walk: Walk): void {
  const { node, param, tail, region, batch } = walk;
  const [none, row, next] = [variable("none", "address"), variable("row"), variable("row")];
  const blocks = batch.products.map(() => variable("block", "address"));
  const goesOn = ({ args }: Call) => args[param] === tail;
  loop.opening.push({ kind: "construct", result: none, tag: 0, fields: [] });
  const givenRow = loop.carry("row", int(TURNS), (call) => (goesOn(call) ? next : int(TURNS)));
  const given: Variable[] = blocks.map((block, i) =>
    loop.carry("block", none, (call): Expr => (goesOn(call) ? block : given[i]!)),
  );
  const [computed, rowSize] = [blocks.map(fresh), loop.context.freshSize("%row")];
  const arms: Instruction[][] = [
    [...refill(loop, walk, computed), { kind: "yield", values: [int(0), ...computed] }],
    [{ kind: "yield", values: [givenRow, ...given] }],
  ];
  const before: Instruction[] = [
    { kind: "branch", selector: eq(givenRow, TURNS), arms, results: [row, ...blocks] },
    { kind: "let", result: next, value: add(row, 1) },
    { kind: "size", size: rowSize, value: row },
  ];
  loop.body = rewriteInstructions(loop.body, (instruction) => {
    if (instruction === node) return [...before, node];
    return [instruction === region ? batch.remainder(blocks, TURNS, rowSize) : instruction];
  });
}

export function readAhead(loop: Loop): void {
  // An item that is read ahead has not been measured yet.
  if (loop.context.checksExtents) return;
  const calls = loop.calls();
  const walks = blocksOf(loop.body).flatMap((block) => walkIn(loop, block, calls));
  // Where the items are of several kinds, runs of one kind are too short to be worth a block.
  const isAlone = (walk: Walk) =>
    walks.every((other) => other === walk || (other.param !== walk.param && other.region !== walk.region));
  for (const walk of walks.filter(isAlone)) readAheadOf(loop, walk);
}
