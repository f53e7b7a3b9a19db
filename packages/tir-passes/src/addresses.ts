// Each access becomes a pointer and a literal subscript, which a back end puts in the instruction. The pointer is
// built in links, one for each scope that adds terms to it, so that an inner loop pays only for its own; accesses
// that differ by a constant share every link. In an innermost loop, a link that only follows the counter is advanced
// at the end of each step.
import { fromLinearForm, type LinearForm, linearForm } from "@residua/arith";
import {
  add,
  byteWidth,
  children,
  declaredBy,
  type Expr,
  ExprMap,
  int,
  type LoopFunction,
  load,
  mapChildren,
  mapStatement,
  mul,
  offset,
  runWork,
  type Statement,
  type Variable,
  variable,
  type Work,
} from "@residua/ir-core";
import { needsItsGuard } from "./effects.js";
import { type Body, hasBodies, type Loop, mapBodies, same, someStatement } from "./rewrite.js";

/** How many bytes a pointer may lie below an element that it reaches. Data must lie above this address. */
const POINTER_REACH = 2 ** 20;

type Term = LinearForm["terms"][number];

interface Scope {
  readonly out: Statement[];
  /** The innermost loop that this is the body of. */
  readonly loop: Loop | undefined;
  readonly advances: Statement[];
}

/** A pointer that includes `bytes` of the constant part of an access. */
interface Anchor {
  readonly pointer: Expr;
  readonly bytes: number;
}

/** How many older pointers with the same terms are tried before another is made. */
const MOST_ANCHORS = 8;

const reaches = (gap: number, width: number) => gap >= 0 && gap < POINTER_REACH && gap % width === 0;

/** Nothing where that serves. Taps that come in falling order get a pointer far enough down for the rest of them. */
function anchorFor(bytes: number, width: number, last: Anchor | undefined): number {
  if (reaches(bytes, width)) return 0;
  return last && bytes < last.bytes ? bytes - POINTER_REACH / 16 : bytes;
}

/** The depth of what may change, or must stay where it is. */
const PINNED = Number.POSITIVE_INFINITY;

const isLoop = (s: Statement) => s.kind === "for" || s.kind === "block";

class AddressSharer {
  private readonly scopes: Scope[] = [];
  /** The scope that declares each variable. Parameters belong to the first. */
  private readonly depths = new Map<Variable, number>();
  private readonly links = new ExprMap<Variable>();
  private readonly anchors = new ExprMap<readonly Anchor[]>();
  private count = 0;

  *body(body: Body, owner?: Statement): Work<Body> {
    const depth = this.scopes.length;
    const loop = owner?.kind === "for" && !someStatement(body, isLoop) ? owner : undefined;
    const scope: Scope = { out: [], loop: loop?.mode === "serial" ? loop : undefined, advances: [] };
    this.scopes.push(scope);
    if (owner?.kind === "for") this.depths.set(owner.variable, depth);
    for (let i = 0; i < body.length; i++) {
      const s = body[i]!;
      const head = this.statement(s);
      if (hasBodies(s)) scope.out.push(yield* mapBodies(head, (nested) => this.body(nested, head)));
      else {
        scope.out.push(head);
        if (s.kind === "let") this.depths.set(s.variable, s.mutable ? PINNED : depth);
        else if (s.kind !== "assign" && s.kind !== "store") for (const v of declaredBy(s)) this.depths.set(v, depth);
      }
    }
    this.scopes.pop();
    return scope.out.concat(scope.advances);
  }

  private statement(s: Statement): Statement {
    if (s.kind === "prefetch")
      return { kind: "prefetch", address: offset(...this.access(this.expr(s.address), int(0), 1)) };
    if (s.kind !== "store") return mapStatement(s, this.expr, same);
    if (s.index.kind === "literal" && s.buffer.kind === "variable") return mapStatement(s, this.expr, same);
    const [buffer, index] = this.access(this.expr(s.buffer), this.expr(s.index), byteWidth(s.value.type));
    return { kind: "store", buffer, index, value: this.expr(s.value) };
  }

  private readonly expr = (e: Expr): Expr => {
    if (e.kind === "variable" || e.kind === "literal") return e;
    if (e.kind !== "load") return mapChildren(e, this.expr);
    if (e.index.kind === "literal" && e.buffer.kind === "variable") return e;
    const [buffer, index] = this.access(this.expr(e.buffer), this.expr(e.index), byteWidth(e.type));
    return load(e.type, buffer, index, e.lanes);
  };

  private depthOf(e: Expr): number {
    if (e.kind === "variable") return this.depths.get(e) ?? 0;
    if (needsItsGuard(e)) return PINNED;
    let depth = 0;
    for (const child of children(e)) depth = Math.max(depth, this.depthOf(child));
    return depth;
  }

  private access(buffer: Expr, index: Expr, width: number): readonly [buffer: Expr, index: Expr] {
    if ((index.kind === "literal" && buffer.kind !== "offset") || this.depthOf(buffer) === PINNED)
      return [buffer, index];
    let base = buffer;
    let bytes = mul(index, width);
    for (; base.kind === "offset"; base = base.base) bytes = add(bytes, base.bytes);
    const { constant, terms } = linearForm(bytes);
    const floor = this.depthOf(base);
    const levels: Term[][] = [];
    const pinned: Term[] = [];
    for (const term of terms) {
      const depth = Math.max(floor, this.depthOf(term.atom));
      if (depth === PINNED) pinned.push({ atom: term.atom, coefficient: term.coefficient / width });
      else if (levels[depth]) levels[depth].push(term);
      else levels[depth] = [term];
    }
    if (pinned.some((term) => !Number.isInteger(term.coefficient))) return [buffer, index];

    const moving = pinned.length === 0 ? terms : levels.flat();
    const key = offset(base, fromLinearForm({ constant: 0, terms: moving }));
    const anchors = this.anchors.get(key) ?? [];
    let anchor = anchors.find(({ bytes }) => reaches(constant - bytes, width));
    if (!anchor) {
      const bytes = anchorFor(constant, width, anchors[0]);
      anchor = { pointer: this.chain(base, floor, levels, bytes), bytes };
      this.anchors.set(key, [anchor, ...anchors.slice(0, MOST_ANCHORS)]);
    }
    return [anchor.pointer, fromLinearForm({ constant: (constant - anchor.bytes) / width, terms: pinned })];
  }

  private chain(base: Expr, floor: number, levels: readonly (readonly Term[] | undefined)[], constant: number): Expr {
    let pointer = base;
    for (let depth = floor; depth === floor || depth < levels.length; depth++) {
      const form = { constant: depth === floor ? constant : 0, terms: levels[depth] ?? [] };
      if (form.constant !== 0 || form.terms.length > 0) pointer = this.link(pointer, form, depth, floor);
    }
    return pointer;
  }

  private link(parent: Expr, form: LinearForm, depth: number, floor: number): Variable {
    const value = offset(parent, fromLinearForm(form));
    const known = this.links.get(value);
    if (known) return known;
    const pointer = variable(`p${this.count++}`, "address");
    this.links.set(value, pointer);
    const { out, loop, advances } = this.scopes[depth]!;
    const [term, other] = form.terms;
    if (!loop || depth === floor || other || term?.atom !== loop.variable) {
      out.push({ kind: "let", variable: pointer, value, mutable: false });
      return pointer;
    }
    const first = offset(parent, mul(loop.start, term.coefficient));
    this.scopes[depth - 1]!.out.push({ kind: "let", variable: pointer, value: first, mutable: true });
    advances.push({ kind: "assign", variable: pointer, value: offset(pointer, int(term.coefficient)) });
    return pointer;
  }
}

/** Computes each pointer once, as far out as it can be, and leaves literal subscripts. */
export const shareAddresses = (fn: LoopFunction): LoopFunction => ({
  ...fn,
  body: runWork(new AddressSharer().body(fn.body)),
});
