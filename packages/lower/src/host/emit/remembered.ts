import {
  allOf,
  bitcast,
  cast,
  type Expr,
  eq,
  FALSE,
  guarded,
  isFloat,
  not,
  type StatementBuilder,
  TRUE,
  variable,
  WORKSPACE,
} from "@residua/ir-core";
import { SLOT_BYTES } from "@residua/runtime";
import { isRecord, type Operators } from "../flow.js";
import type { LiveInstruction } from "../liveness.js";
import { loadAt, storeAt } from "../records.js";
import type { Holdings } from "./holdings.js";
import type { ProgramState } from "./program-state.js";
import { emitRegion } from "./region.js";

/** As numbers, 0 equals -0 and NaN nothing. */
const bitsOf = (value: Expr): Expr => (isFloat(value.type) ? bitcast("int64", cast("float64", value)) : value);

/**
 * Runs a region unless its inputs are those of the time before. Tensors are compared by address, which is sound because
 * the memo holds a reference to each, so that it can be neither freed nor updated in place.
 */
export function emitRemembered(
  state: ProgramState,
  code: StatementBuilder,
  holdings: Holdings,
  live: LiveInstruction,
): void {
  const { workspace, heap } = state;
  const region = live.instruction as Operators;
  const keys = [...new Set(live.inputs.map((input) => region.holders.get(input)!))];
  const results = new Map(Array.from(region.results, ([{ name, type }, tensor]) => [variable(name, type), tensor]));
  const kept = [...keys.map(bitsOf), ...results.keys()];
  const [flag, start] = [workspace.claimFlag(), workspace.claim(kept.length * SLOT_BYTES)];
  const former = kept.map(({ type }, i) => loadAt(type, WORKSPACE, start + i * SLOT_BYTES));
  const isFilled = loadAt("bool", WORKSPACE, flag);
  const isCurrent = guarded(isFilled, allOf(keys.map((_, i) => eq(kept[i]!, former[i]!))), FALSE);
  code.if(not(isCurrent), () => {
    code.if(isFilled, () => {
      for (const record of former.filter(isRecord)) heap.release(code, code.let("former", record));
    });
    emitRegion(state, code, holdings, { ...live, instruction: { ...region, results }, last: [] }, () => "counted");
    holdings.handOver(kept, [...results.keys()]);
    for (const [i, value] of kept.entries()) storeAt(code, WORKSPACE, start + i * SLOT_BYTES, value);
    storeAt(code, WORKSPACE, flag, TRUE);
  });
  for (const [i, result] of [...region.results.keys()].entries()) {
    holdings.declare(result, former[keys.length + i]!);
    if (isRecord(result)) heap.retain(code, result);
    holdings.own([result]);
  }
}
