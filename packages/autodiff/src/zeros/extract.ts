import { simplify } from "@residua/arith";
import {
  type Compute,
  choice,
  computeOver,
  type Expr,
  instantiate,
  isDType,
  mapChildren,
  mentions,
  not,
  type Reduce,
  read,
  reduce,
  renameAxes,
  substitute,
  type Variable,
  variablesOf,
} from "@residua/ir-core";
import {
  analyserOver,
  axesOf,
  conjunctsOf,
  isBox,
  isIndexOnly,
  type Scope,
  staysInBounds,
  tabulate,
  underGuards,
} from "../graph/scope.js";
import { pointsIn } from "./cost.js";
import { simplifyDomain } from "./domain.js";

/** The axes that `e` or the guards mention. */
function narrowed(e: Expr, { axes, guards }: Scope): Scope {
  return { guards, axes: axes.filter(({ variable }) => [e, ...guards].some((part) => mentions(part, variable))) };
}

/** A new tensor that holds `e` at each point of a box, and zero where a guard fails. */
export function tabulateScope(name: string, e: Expr, { axes, guards }: Scope): Compute {
  const values = new Map<Variable, Expr>();
  const own = renameAxes(axes, values);
  return tabulate(name, own, instantiate(underGuards(guards, e), values));
}

/** A read of a new tensor that holds `e` over the axes that it uses, or `e` itself where those make no box. */
export function extractTensor(name: string, e: Expr, scope: Scope): Expr {
  const needsGuards = scope.guards.length > 0 && !staysInBounds(e, analyserOver(scope.axes));
  const own = narrowed(e, needsGuards ? scope : { axes: scope.axes, guards: [] });
  return isBox(own.axes) && isDType(e.type) ? read(tabulateScope(name, e, own), variablesOf(own.axes)) : e;
}

/**
 * Like `extractTensor`, over the tightest domain that the guards allow, and only where that has fewer points than the
 * box of `scope`. The result may be evaluated only where the guards hold.
 */
export function extractIfCheaper(name: string, e: Expr, scope: Scope): Expr {
  const own = narrowed(e, scope);
  if (!isBox(own.axes) || !isDType(e.type) || e.kind === "read" || e.kind === "literal") return e;
  const solvable = own.guards.filter(isIndexOnly);
  const { axes, conditions, values, origins } = simplifyDomain({ axes: own.axes, conditions: solvable });
  if (!isBox(axes) || pointsIn(axes) >= pointsIn(scope.axes)) return e;
  const others = own.guards.filter((guard) => !isIndexOnly(guard)).map((guard) => substitute(guard, values));
  const body = analyserOver(axes).simplify(substitute(e, values));
  const places = axes.map(({ variable }) => simplify(origins.get(variable)!));
  return read(tabulateScope(name, body, { axes, guards: [...conditions, ...others] }), places);
}

/** `e` with every reduction in it, innermost first, read from a tensor of its own. */
function extractNested(e: Expr, scope: Scope): Expr {
  if (e.kind === "reduce") return extractTensor(e.reducer, withPlainTerms(e, scope), scope);
  if (e.kind !== "select" || !e.lazy) return mapChildren(e, (child) => extractNested(child, scope));
  const condition = extractNested(e.condition, scope);
  const arm = (value: Expr, holds: Expr) =>
    extractNested(value, { axes: scope.axes, guards: [...scope.guards, ...conjunctsOf(holds)] });
  const [ifTrue, ifFalse] = [arm(e.ifTrue, condition), arm(e.ifFalse, not(condition))];
  const isSame = condition === e.condition && ifTrue === e.ifTrue && ifFalse === e.ifFalse;
  return isSame ? e : choice(condition, ifTrue, ifFalse, true);
}

function withPlainTerms(e: Reduce, scope: Scope): Expr {
  const body = extractNested(e.body, { axes: [...scope.axes, ...e.axes], guards: scope.guards });
  return body === e.body ? e : reduce(e.reducer, e.axes, body);
}

/** `tensor` with no reduction but the one that may be its whole body. */
export function extractReductions(tensor: Compute): Compute {
  const scope = { axes: axesOf(tensor), guards: [] };
  const body = tensor.body.kind === "reduce" ? withPlainTerms(tensor.body, scope) : extractNested(tensor.body, scope);
  return body === tensor.body ? tensor : computeOver(tensor.name, tensor.axes, tensor.shape, body);
}
