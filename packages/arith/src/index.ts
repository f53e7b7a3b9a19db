export { Analyser, simplify } from "./analyser.js";
export { type Bounds, type Congruence, Facts } from "./facts.js";
export type { Integer } from "./integer.js";
export { type Interval, intersection, isPoint, point, union } from "./interval.js";
export { coefficientOf, fromLinearForm, type LinearForm, linearForm } from "./linear-form.js";
export { type EquationSolution, type Parameter, solveEquations } from "./solve/equations.js";
export { type InequalitySolution, solveInequalities, type VariableLimits } from "./solve/inequalities.js";
export { parseExpr, type Symbols } from "./text/parse.js";
export { answerLine, examine, type Findings, type Question, type QuestionDiagnostic } from "./text/questions.js";
