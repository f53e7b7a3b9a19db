import { type Expr, forEachStatement, type Statement, someOperandPart, somePart } from "@residua/ir-core";
import { type Body, isSlowLoop, someStatement } from "../rewrite.js";
import { isOpenQuestion } from "./simplifier.js";

/** What the comparisons, divisions and clamps of a kernel depend on, which says whether the analyser could settle any. */
export interface Questions {
  /** Some depend on a lane, or on a step of an unrolled loop. */
  readonly onLanes: boolean;
  /** Some follow a counter, in a check or in the work of an innermost loop. The rest are a schedule's own arithmetic. */
  readonly onCounters: boolean;
}

const isCheck = (s: Statement) => s.kind === "if" && [...s.ifTrue, ...s.ifFalse].some(({ kind }) => kind === "abort");

export function questionsIn(body: Body): Questions {
  const lanes = new Set<Expr>();
  const counters = new Set<Expr>();
  const isLane = (e: Expr) => e.kind === "variable" && lanes.has(e);
  const isCounter = (e: Expr) => e.kind === "variable" && counters.has(e);
  const asksOfLane = (e: Expr) => isOpenQuestion(e) && somePart(e, isLane);
  const asksOfCounter = (e: Expr) => isOpenQuestion(e) && somePart(e, isCounter);
  const innermost: Body[] = [];
  const asking = new Set<Statement>();
  let onLanes = false;
  forEachStatement(body, (s) => {
    const asks = someOperandPart(s, isOpenQuestion);
    onLanes ||= asks && someOperandPart(s, asksOfLane);
    if (s.kind === "for" && s.mode === "serial" && !someStatement(s.body, isSlowLoop)) innermost.push(s.body);
    if (s.kind === "for") (s.mode === "serial" ? counters : lanes).add(s.variable);
    else if (s.kind === "let" && s.variable.type === "index") {
      if (somePart(s.value, isLane)) lanes.add(s.variable);
      if (!asks && somePart(s.value, isCounter)) counters.add(s.variable);
    } else if (asks && someOperandPart(s, asksOfCounter)) asking.add(s);
  });
  const onCounters =
    asking.size > 0 && ([...asking].some(isCheck) || someStatement(innermost.flat(), (s) => asking.has(s)));
  return { onLanes, onCounters };
}
