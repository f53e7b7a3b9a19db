import {
  add,
  and,
  type Compute,
  cast,
  children,
  type Expr,
  eq,
  exprsEqual,
  isFloat,
  mul,
  ne,
  not,
  type Read,
  select,
  type Tensor,
} from "@residua/ir-core";
import { conjunctsOf, isIndexOnly, type Scope } from "../graph/scope.js";
import { extractTensor } from "../zeros/extract.js";
import { elementOf } from "../zeros/inline.js";
import { reducerShare, winningRead } from "./reducer-rules.js";
import { binaryShares, type Share, unaryShares } from "./scalar-rules.js";

/** At each point of a scope, `value` is added to the adjoint of one element of a tensor. */
export interface Contribution extends Scope {
  readonly indices: readonly Expr[];
  readonly value: Expr;
}

/** The way from the top of a definition down to one of its parts. */
interface Descent extends Scope {
  /** The adjoint at the top. */
  readonly seed: Expr;
  /** The choices that were made on the way. They select the contribution as a whole, and never multiply it. */
  readonly masks: readonly Expr[];
  /** Whether a zero seed may have met an infinite derivative. */
  readonly singular: boolean;
  readonly reduced: boolean;
}

/** A shifted view with a margin. Gradients pass straight through one, so that none is computed for the margin. */
function isPadding(tensor: Tensor): tensor is Compute {
  if (tensor.kind !== "compute" || tensor.body.kind !== "select") return false;
  const { condition, ifTrue, ifFalse } = tensor.body;
  return ifFalse.kind === "literal" && isIndexOnly(condition) && ifTrue.kind === "read" && isShift(ifTrue, tensor);
}

function isShift({ indices }: Read, { axes }: Compute): boolean {
  const isOffset = (index: Expr, axis: Expr | undefined): boolean =>
    index === axis ||
    index.kind === "literal" ||
    (index.kind === "binary" && (index.op === "add" || index.op === "sub") && index.a === axis);
  return indices.length === axes.length && indices.every((index, i) => isOffset(index, axes[i]));
}

/** Carries adjoints down through expressions, and collects what arrives at the reads of `active` tensors. */
export class Contributions {
  private readonly collected = new Map<Tensor, Contribution[]>();
  private readonly activeParts = new Map<Expr, boolean>();

  /** @param masked Whether a zero adjoint must stay zero through every primitive, and not only the singular ones. */
  constructor(
    private readonly active: ReadonlySet<Tensor>,
    private readonly wanted: ReadonlySet<Tensor>,
    private readonly masked: boolean,
  ) {}

  to(tensor: Tensor): readonly Contribution[] {
    return this.collected.get(tensor) ?? [];
  }

  /** Hands `share` to its operand. `result` is a cheaper way to have that operand's value, if there is one. */
  send(share: Share, scope: Scope, result?: Expr): void {
    this.pass(share, { ...scope, seed: share.adjoint, masks: [], singular: false, reduced: false }, result);
  }

  private isActive(e: Expr): boolean {
    let active = this.activeParts.get(e);
    if (active === undefined) {
      active =
        isFloat(e.type) && (e.kind === "read" ? this.active.has(e.tensor) : children(e).some((c) => this.isActive(c)));
      this.activeParts.set(e, active);
    }
    return active;
  }

  private pass({ operand, adjoint, mask, singular }: Share, outer: Descent, result: Expr = operand): void {
    if (!this.isActive(operand)) return;
    const masks = mask ? [...outer.masks, mask] : outer.masks;
    this.descend(operand, result, adjoint, { ...outer, masks, singular: outer.singular || singular === true });
  }

  private descend(e: Expr, y: Expr, d: Expr, way: Descent): void {
    const passAll = (shares: readonly Share[]) => {
      for (const share of shares) this.pass(share, way);
    };
    if (e.kind === "read") this.arrive(e, d, way);
    else if (e.kind === "unary") passAll(unaryShares(e, y, d));
    else if (e.kind === "binary") passAll(binaryShares(e, y, d));
    else if (e.kind === "cast") passAll([{ operand: e.a, adjoint: cast(e.a.type, d) }]);
    else if (e.kind === "mulAdd") this.descend(add(mul(e.a, e.b), e.c), y, d, way);
    else if (e.kind === "reduce") {
      const result = y === e && e.reducer !== "sum" ? extractTensor(e.reducer, e, way) : y;
      const winner = winningRead(e, result, way);
      if (winner) this.pass({ operand: winner, adjoint: d }, { ...way, reduced: true });
      else this.pass(reducerShare(e, result, d, way), { ...way, axes: [...way.axes, ...e.axes], reduced: true });
    } else if (e.kind === "select") {
      const arm = (operand: Expr, holds: Expr) => {
        if (!e.lazy && !isIndexOnly(holds)) this.pass({ operand, adjoint: d, mask: holds }, way);
        else this.pass({ operand, adjoint: d }, { ...way, guards: [...way.guards, ...conjunctsOf(holds)] });
      };
      arm(e.ifTrue, e.condition);
      arm(e.ifFalse, not(e.condition));
    }
  }

  private arrive({ tensor, indices }: Read, adjoint: Expr, way: Descent): void {
    if (way.reduced && !this.wanted.has(tensor) && isPadding(tensor)) {
      this.pass({ operand: elementOf(tensor, indices), adjoint }, way);
      return;
    }
    const { axes, guards, seed, masks } = way;
    const mayMeetInfinity = way.singular || (this.masked && !way.reduced && scales(adjoint, seed));
    const finite = mayMeetInfinity ? select(and(eq(seed, 0), ne(adjoint, adjoint)), 0, adjoint) : adjoint;
    const value = masks.reduceRight((inner, mask) => select(mask, inner, 0), finite);
    const all = this.collected.get(tensor) ?? [];
    const same = all.findIndex(
      (c) => c.axes === axes && exprsEqual(c.guards, guards) && exprsEqual(c.indices, indices),
    );
    if (same < 0) all.push({ axes, guards, indices, value });
    else all[same] = { axes, guards, indices, value: add(all[same]!.value, value) };
    this.collected.set(tensor, all);
  }
}

/** Whether `adjoint` is more than `seed` with its sign or type changed. */
function scales(adjoint: Expr, seed: Expr): boolean {
  if (adjoint.kind === "cast" || (adjoint.kind === "unary" && adjoint.op === "neg")) return scales(adjoint.a, seed);
  return adjoint !== seed;
}
