// Batches the products that depend on a loop's counter. The block of turns that holds the counter is computed by a
// remembered region, and so once for the block, whichever way the loop counts. It may run past the loop's end, which is
// safe because a tensor expression cannot fail.
import {
  add,
  and,
  at,
  cast,
  compute,
  type DType,
  type Expr,
  int,
  isFloat,
  replaceParts,
  somePart,
  sub,
  type Tensor,
  type Variable,
  variable,
} from "@residua/ir-core";
import { type Instruction, isRecord } from "../flow.js";
import { Batch } from "./batch.js";
import { blocksOf, rewriteInstructions } from "./blocks.js";
import type { Loop } from "./loop.js";
import { noteSteady } from "./steadiness.js";
import { Inputs } from "./tensors.js";

/** A power of two, so that no block wraps round. */
const TURNS = 16;
/** Each costs a pass over the loop. */
const MOST_COUNTERS = 4;

/** The parameters that every turn makes one more or one less. */
function countersOf(loop: Loop): Variable[] {
  const values = new Map<Expr, Expr>();
  for (const instruction of blocksOf(loop.body).flat())
    if (instruction.kind === "let") values.set(instruction.result, instruction.value);
  const isOne = (e: Expr) => e.kind === "literal" && Math.abs(Number(e.value)) === 1;
  const steps = (next: Expr | undefined, param: Variable) =>
    next?.kind === "binary" &&
    (next.op === "add" || next.op === "sub") &&
    ((next.a === param && isOne(next.b)) || (next.op === "add" && next.b === param && isOne(next.a)));
  const calls = loop.calls();
  return loop.params.filter(
    (param, i) =>
      !isRecord(param) && !isFloat(param.type) && calls.every(({ args }) => steps(values.get(args[i]!), param)),
  );
}

function countAheadOf(loop: Loop, counter: Variable): void {
  const [steady, exits, inputs] = [new Set(loop.steady), loop.exits(), new Inputs()];
  const first = variable("first", counter.type);
  const start = at(inputs.add(first, counter.type as DType, []));
  /** Each scalar that follows from the counter, for every turn of the block. */
  const rows = new Map<Expr, Tensor>([[counter, compute([TURNS], (turn) => add(start, cast(counter.type, turn)))]]);

  function noteDerived({ result, value }: Extract<Instruction, { kind: "let" }>): void {
    const isUnknown = (part: Expr) =>
      part.kind === "load" ||
      part.kind === "size" ||
      (part.kind === "variable" && !rows.has(part) && !steady.has(part));
    if (steady.has(result) || isRecord(result) || somePart(value, isUnknown)) return;
    const inTurn = (part: Expr, turn: Variable) => {
      if (part.kind !== "variable") return undefined;
      return rows.has(part) ? at(rows.get(part)!, turn) : at(inputs.add(part, part.type as DType, []));
    };
    if (result.type !== "index")
      rows.set(
        result,
        compute([TURNS], (turn) => replaceParts(value, (part) => inTurn(part, turn))),
      );
  }

  const body = rewriteInstructions(loop.body, (instruction, block) => {
    noteSteady(instruction, steady);
    if (instruction.kind === "let") noteDerived(instruction);
    if (instruction.kind !== "operators" || instruction.isRemembered || exits.has(block)) return [instruction];
    const batch = new Batch(
      instruction,
      (holder) => steady.has(holder),
      (holder) => rows.has(holder),
    );
    if (batch.products.length === 0) return [instruction];
    const [blocks, row] = [batch.products.map(() => variable("block", "address")), loop.context.freshSize("%row")];
    const ahead = batch.ahead(blocks, int(TURNS), inputs, (source) => rows.get(instruction.holders.get(source)!)!);
    return [
      { ...ahead, isRemembered: true },
      { kind: "size", size: row, value: cast("index", sub(counter, first)) },
      batch.remainder(blocks, TURNS, row),
    ];
  });
  loop.body = [{ kind: "let", result: first, value: sub(counter, and(counter, TURNS - 1)) }, ...body];
}

export function countAhead(loop: Loop): void {
  for (const counter of countersOf(loop).slice(0, MOST_COUNTERS)) countAheadOf(loop, counter);
}
