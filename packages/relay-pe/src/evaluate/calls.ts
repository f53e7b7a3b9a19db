// Carries out the policy's verdicts. Unfolding is optimistic: when a recursion turns out to be a loop that must stay,
// evaluation is rolled back to the call at which the loop began, and that call goes to a function specialised to
// what the two calls have in common. So no first turn of a loop is left peeled off in front of it.
import { type Binding, descend, type Span } from "@residua/ir-core";
import { type Cost, exceeds } from "./budgets.js";
import { type Call, codeOf } from "./call.js";
import type { Emitter } from "./emitter.js";
import type { Evaluation } from "./evaluator.js";
import type { Compound, Dynamic, Partial } from "./partial.js";
import type { Residualiser } from "./residualise.js";
import type { Request, Specialiser } from "./specialise.js";
import type { Store } from "./store.js";
import type { TraceNode, TraceRecorder } from "./trace.js";
import { isActive, REASONS, type Reason, type Unfolding, type UnfoldingPolicy } from "./unfolding.js";

export interface CallParts {
  readonly emitter: Emitter;
  readonly residualiser: Residualiser;
  readonly store: Store;
  readonly policy: UnfoldingPolicy;
  readonly specialiser: Specialiser;
  readonly totalLimit: Cost;
  readonly trace: TraceRecorder | undefined;
  readonly body: (closure: Compound, args: readonly Partial[]) => Evaluation;
}

/** Where a call stands in the source program. */
interface Site {
  readonly name: string;
  readonly span: Span | undefined;
}

interface Retreat {
  readonly to: Unfolding;
  readonly reason: Reason;
  /** The call to make there. With none, the function's body starts again. */
  readonly request?: Request;
}

const NOTHING_SPENT: Cost = { steps: 0, size: 0 };

export class CallEvaluator {
  private retreat: Retreat | undefined;
  private root: Unfolding | undefined;
  private isExhausted = false;

  constructor(private readonly parts: CallParts) {}

  /** The body of a residual function. */
  *rootCall(call: Call): Evaluation {
    const { policy, specialiser } = this.parts;
    const root = policy.describe(call);
    this.root = root;
    if (specialiser.current) specialiser.current.root = root;
    return yield* this.unfold(root, "first", { name: "t", span: codeOf(call).fn.span });
  }

  *call(callee: Partial, args: readonly Partial[], { local, span }: Binding): Evaluation {
    const { emitter, residualiser, store, policy, specialiser, trace, totalLimit } = this.parts;
    if (callee.kind !== "closure") {
      const { atom, type } = callee as Dynamic;
      const term = { kind: "call", callee: atom, args: args.map((arg) => residualiser.atom(arg)) } as const;
      store.forget();
      trace?.add(node(`%${atom.name}`, span, undefined, "unknown", false));
      return emitter.emit(term, type.kind === "function" ? type.result : local.type, local.name, span);
    }
    const call = { callee, args };
    const site = { name: local.name, span };
    const next = policy.describe(call);
    if (this.isExhausted) return this.leave(next, this.request([call]), "total", site);
    if (exceeds(emitter, NOTHING_SPENT, totalLimit)) {
      this.isExhausted = true;
      specialiser.maxVersions = 0;
      this.retreat = { to: this.root!, reason: "total" };
      return undefined;
    }
    const verdict = policy.decide(next);
    if (verdict.unfold) return yield* this.unfold(next, verdict.reason, site);
    const { start, reason } = verdict;
    if (!start) return this.leave(next, this.request([call]), reason, site);
    const request = this.request([call, start.call]);
    const isNextTurn = request.callee === specialiser.current && start === this.root && reason === "runTime";
    if (isNextTurn || reason === "loop" || !isActive(start)) return this.leave(next, request, reason, site);
    trace?.add(node(codeOf(call).name, span, next, reason, false));
    this.retreatTo(start, call, reason);
    return undefined;
  }

  private request(calls: readonly Call[]): Request {
    return this.parts.specialiser.request(calls, { opensTuples: true });
  }

  private retreatTo(start: Unfolding, later: Call, reason: Reason): void {
    const request = this.request([start.call, later]);
    const isItself = start === this.root && request.callee === this.parts.specialiser.current;
    if (isItself) start.failures++;
    this.retreat = isItself ? { to: start, reason } : { to: start, reason, request };
  }

  private *unfold(unfolding: Unfolding, why: Reason, site: Site): Evaluation {
    const { emitter, store, policy, trace, body } = this.parts;
    const { call, mark } = unfolding;
    const traced = trace && node(codeOf(call).name, site.span, unfolding, why, true);
    const leaveTrace = traced && trace.enter(traced);
    const leave = policy.enter(unfolding);
    let value = yield* descend(body(call.callee, call.args));
    while (!value && this.retreat!.to === unfolding) {
      const { request, reason } = this.retreat!;
      emitter.rollBack(mark);
      store.forget();
      if (request) {
        value = this.emitCall(request, site);
        if (traced)
          Object.assign(traced, { unfolded: false, reason: REASONS[reason], residual: request.callee.atom.name });
      } else {
        traced?.children.splice(0);
        value = yield* descend(body(call.callee, call.args));
      }
    }
    leave();
    leaveTrace?.();
    if (!value || !policy.hasOutgrown(unfolding)) return value;
    this.retreatTo(unfolding.loopStart!, call, "size");
    return undefined;
  }

  private leave(next: Unfolding, request: Request, reason: Reason, site: Site): Dynamic {
    const residual = request.callee.atom.name;
    this.parts.trace?.add({ ...node(codeOf(next.call).name, site.span, next, reason, false), residual });
    return this.emitCall(request, site);
  }

  private emitCall({ callee, skeleton }: Request, { name, span }: Site): Dynamic {
    const { emitter, residualiser, store } = this.parts;
    const args = skeleton.holes.map(({ sources }) => residualiser.source(sources[0]!));
    store.forget();
    return emitter.emit({ kind: "call", callee: callee.atom, args }, callee.resultType, name, span);
  }
}

function node(
  callee: string,
  span: Span | undefined,
  unfolding: Unfolding | undefined,
  reason: Reason,
  unfolded: boolean,
): TraceNode {
  const { stamps = [], minimum } = unfolding ?? {};
  return { callee, span, stamps, minimum, unfolded, reason: REASONS[reason], children: [], omitted: 0 };
}
