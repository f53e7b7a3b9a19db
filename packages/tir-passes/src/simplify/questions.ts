import { type Expr, forEachStatement, someOperandPart, somePart } from "@residua/ir-core";
import type { Body } from "../rewrite.js";
import { isOpenQuestion } from "./simplifier.js";

/** What the comparisons, divisions and clamps of a kernel depend on, which says whether the analyser could settle any. */
export interface Questions {
  /** Some depend on a lane, or on a step of an unrolled loop. */
  readonly onLanes: boolean;
  /** Some follow a counter, outside the ends of loops and the indices that a schedule names for itself. */
  readonly onCounters: boolean;
}

export function questionsIn(body: Body): Questions {
  const lanes = new Set<Expr>();
  const counters = new Set<Expr>();
  const isLane = (e: Expr) => e.kind === "variable" && lanes.has(e);
  const isCounter = (e: Expr) => e.kind === "variable" && counters.has(e);
  const asksOfLane = (e: Expr) => isOpenQuestion(e) && somePart(e, isLane);
  const asksOfCounter = (e: Expr) => isOpenQuestion(e) && somePart(e, isCounter);
  let [onLanes, onCounters] = [false, false];
  forEachStatement(body, (s) => {
    const asks = someOperandPart(s, isOpenQuestion);
    onLanes ||= asks && someOperandPart(s, asksOfLane);
    if (s.kind === "for") (s.mode === "serial" ? counters : lanes).add(s.variable);
    else if (s.kind === "let" && s.variable.type === "index") {
      if (somePart(s.value, isLane)) lanes.add(s.variable);
      if (!asks && somePart(s.value, isCounter)) counters.add(s.variable);
    } else onCounters ||= asks && someOperandPart(s, asksOfCounter);
  });
  return { onLanes, onCounters };
}
