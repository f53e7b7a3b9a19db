import {
  declaredBy,
  type Expr,
  forEachPart,
  forEachStatement,
  operandsOf,
  type Statement,
  type Variable,
} from "@residua/ir-core";

export function forEachVariable(e: Expr, visit: (variable: Variable) => void): void {
  forEachPart(e, (part) => {
    if (part.kind === "variable") visit(part);
  });
}

/** The variables that `body` reads and does not declare. */
export function freeVariables(body: readonly Statement[]): Set<Variable> {
  const declared = new Set<Variable>();
  const free = new Set<Variable>();
  forEachStatement(body, (s) => {
    for (const operand of operandsOf(s))
      forEachVariable(operand, (variable) => {
        if (!declared.has(variable)) free.add(variable);
      });
    for (const variable of declaredBy(s)) declared.add(variable);
  });
  return free;
}
