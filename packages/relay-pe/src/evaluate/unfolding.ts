// Decides which calls to unfold. A call that is not recursive always unfolds. For a recursive one, the evaluator
// keeps the pointwise minimum of the stamps over all enclosing unfoldings of the function. If one of the new stamps
// falls below it, the call has descended, which can happen only as often as the first call's stamps add up to. Calls
// that do not descend unfold only while control is static and the free steps last. When a recursion has to stop, the
// verdict names the unfolding at which its loop began, and that one becomes a call of a residual function.
import { MAX_NESTING } from "../clean/inline.js";
import { type Budgets, type Cost, exceeds } from "./budgets.js";
import { type Call, codeOf, identityOf, operandsOf, stampOf, wrapsFunctionOf } from "./call.js";
import { isWholeNumber, noteUnfolding, numberIn, rangeAsCounter } from "./counters.js";
import type { Emitter, Mark } from "./emitter.js";
import { type Code, isClosed, isSame, keyOf, type Partial, weightOf } from "./partial.js";
import type { Specialiser } from "./specialise.js";

export const REASONS = {
  first: "it is not a recursive call",
  descends: "a stamp fell below the minimum",
  free: "control is static and the budget lasts",
  newData: "it works on static data that no enclosing call has",
  runTime: "it recurses under run-time control",
  repeated: "it was already unfolded on this data under run-time control",
  noDescent: "no stamp fell below the minimum, and the free steps are spent",
  steps: "the step budget is spent",
  size: "unrolling it would exceed the size budget",
  loop: "it is the next turn of a loop that stays",
  nesting: "the branches around it are nested too deeply",
  total: "the budget for the whole module is spent",
  unknown: "the function is known only at run time",
} as const;

export type Reason = keyof typeof REASONS;

export interface Unfolding {
  readonly call: Call;
  readonly identity: number;
  readonly operands: readonly (Partial | undefined)[];
  readonly stamps: readonly number[];
  /** The operands, and then what the closure captures. */
  readonly inputs: readonly (Partial | undefined)[];
  /** Over the enclosing unfoldings, where there are any. */
  readonly minimum: readonly number[] | undefined;
  readonly mark: Mark;
  /** The nearest enclosing unfolding with this identity. It may be the root of another residual function. */
  readonly previous: Unfolding | undefined;
  /** Data from before this time was not made by the recursion. */
  readonly since: number;
  /** The nearest enclosing unfolding of this code, and how many identities those have. */
  readonly sameCode: Unfolding | undefined;
  readonly identities: number;
  /** The outermost with this identity in this function, and the one where the present loop began; else itself. */
  first?: Unfolding | undefined;
  loopStart?: Unfolding | undefined;
  /** How often unrolling has failed for this root of a residual function. */
  failures: number;
}

export type Verdict =
  | { readonly unfold: true; readonly reason: Reason }
  /** With no `start`, the call is specialised as it stands. */
  | { readonly unfold: false; readonly reason: Reason; readonly start?: Unfolding };

/** Loops nested deeper than this, all through one higher-order function, count as one recursion. */
const MAX_IDENTITIES = 6;
const MAX_SEARCH = 64;
/** Specialising to each suffix of partly static data is quadratic, so it is done only for a little of it. */
const SMALL_DATA = 48;

const stop = (reason: Reason, start: Unfolding): Verdict => ({ unfold: false, reason, start });

export const isActive = (unfolding: Unfolding): boolean => unfolding.mark.scope.open;

export class UnfoldingPolicy {
  private readonly byIdentity = new Map<number, Unfolding | undefined>();
  private readonly byCode = new Map<Code, Unfolding | undefined>();
  private readonly unfoldedAtRunTime = new Set<string>();

  constructor(
    private readonly emitter: Emitter,
    private readonly specialiser: Specialiser,
    private readonly budgets: Budgets,
    private readonly recursionLimit: Cost,
  ) {}

  describe(call: Call): Unfolding {
    const sameCode = this.byCode.get(codeOf(call));
    const inherits = sameCode && (sameCode.identities >= MAX_IDENTITIES || wrapsFunctionOf(call, sameCode.call));
    const identity = inherits ? sameCode.identity : identityOf(call);
    const active = this.byIdentity.get(identity);
    const found = active ?? this.specialiser.ancestor(identity);
    const previous = found && codeOf(found.call) === codeOf(call) ? found : undefined;
    const operands = operandsOf(call);
    const mark = this.emitter.mark();
    return {
      call,
      identity,
      operands,
      inputs: call.callee.parts.length > 0 ? [...operands, ...call.callee.parts] : operands,
      stamps: operands.map(stampOf),
      minimum: previous?.stamps.map((stamp, i) => Math.min(stamp, previous.minimum?.[i] ?? stamp)),
      mark,
      previous,
      since: previous?.since ?? mark.time,
      sameCode,
      identities: (sameCode?.identities ?? 0) + (active ? 0 : 1),
      first: previous && active && (active.first ?? active),
      failures: 0,
    };
  }

  /** Returns the way out. */
  enter(unfolding: Unfolding): () => void {
    const { identity, sameCode } = unfolding;
    const code = codeOf(unfolding.call);
    const outer = this.byIdentity.get(identity);
    this.byIdentity.set(identity, unfolding);
    this.byCode.set(code, unfolding);
    return () => {
      this.byIdentity.set(identity, outer);
      this.byCode.set(code, sameCode);
      noteUnfolding(code, unfolding.inputs, unfolding.mark.time);
    };
  }

  decide(next: Unfolding): Verdict {
    const { previous, first, operands, stamps, minimum } = next;
    if (next.mark.scope.depth >= MAX_NESTING) return { unfold: false, reason: "nesting" };
    if (!previous) return { unfold: true, reason: "first" };
    if (first && first.failures > 1) return stop("loop", first);
    if (first && exceeds(this.emitter, first.mark, this.recursionLimit))
      return stop(this.emitter.size - first.mark.size > this.recursionLimit.size ? "size" : "steps", first);
    const fallen = operands.filter(
      (_, i) => stamps[i]! < minimum![i]! && operands[i]?.kind !== "dynamic" && operands[i],
    );
    const isStructural = fallen.some((operand) => operand!.kind !== "tensor");
    const counters = this.counters(next, previous);
    const given = [...this.givenData(next), ...(counters ?? [])];
    // A number that has run past the data was no program counter, so the loop began at the first call.
    const earlier = counters ? this.turnBefore(next, given) : (first ?? previous);
    if (!earlier) return this.decideNewData(next, previous, given, isStructural);
    if (earlier.mark.scope !== next.mark.scope) return stop("runTime", earlier);
    if (isStructural) return { unfold: true, reason: "descends" };
    next.loopStart = earlier.loopStart ?? earlier;
    return this.decideLoop(next, next.loopStart, fallen.length > 0);
  }

  /** A recursion that is not a tail call leaves its code on the way back, so its size shows only then. */
  hasOutgrown({ loopStart }: Unfolding): boolean {
    if (!loopStart) return false;
    const { emitter, budgets } = this;
    return (
      emitter.size - loopStart.mark.size > budgets.size || emitter.kernels - loopStart.mark.kernels > budgets.kernels
    );
  }

  private decideLoop(next: Unfolding, start: Unfolding, descends: boolean): Verdict {
    const spent = this.emitter.steps - start.mark.steps;
    if (start.failures > 0) return stop("loop", start);
    if (this.hasOutgrown(next)) return stop("size", start);
    if (descends) return spent > this.budgets.steps ? stop("steps", start) : { unfold: true, reason: "descends" };
    return spent >= this.budgets.freeSteps ? stop("noDescent", start) : { unfold: true, reason: "free" };
  }

  /** The positions of the constructor values that are older than the recursion, such as an interpreter's program. */
  private givenData({ inputs, since }: Unfolding): number[] {
    return inputs.flatMap((input, i) => (input?.kind === "construct" && input.stamp <= since ? [i] : []));
  }

  /** The positions of the program counters, unless one of them has left its range. */
  private counters({ inputs }: Unfolding, previous: Unfolding): number[] | undefined {
    const positions: number[] = [];
    for (const [i, input] of inputs.entries()) {
      const range = rangeAsCounter(previous.inputs[i], codeOf(previous.call));
      if (range === undefined || !isWholeNumber(input)) continue;
      if (Math.abs(numberIn(input)) > range) return undefined;
      positions.push(i);
    }
    return positions;
  }

  /** The enclosing unfolding that has the same `given` inputs. Only then is `next` another turn of a loop. */
  private turnBefore(next: Unfolding, given: readonly number[]): Unfolding | undefined {
    if (given.some((i) => next.stamps[i]! < next.minimum![i]! && weightOf(next.inputs[i]!) > SMALL_DATA))
      return undefined;
    let earlier = next.previous;
    for (let searched = 0; earlier && searched < MAX_SEARCH; searched++, earlier = earlier.previous) {
      const { inputs } = earlier;
      if (given.every((i) => inputs[i] && isSame(inputs[i], next.inputs[i]!))) return earlier;
    }
    return undefined;
  }

  private decideNewData(next: Unfolding, previous: Unfolding, given: readonly number[], descends: boolean): Verdict {
    if (!descends && this.budgets.freeSteps === 0) return stop("noDescent", next.first ?? previous);
    const unfold: Verdict = { unfold: true, reason: descends ? "descends" : "newData" };
    if (previous.mark.scope === next.mark.scope) return unfold;
    const data = given.map((i) => next.inputs[i]!);
    if (data.some((value) => !isClosed(value) && weightOf(value) > SMALL_DATA))
      return stop("runTime", next.first ?? previous);
    if (descends && data.every((value) => weightOf(value) === 1)) return unfold;
    // Both arms of a branch may reach the same data. Unfolding it only once keeps the code linear.
    const key = `${next.identity}:${next.since}:${data.map(keyOf).join()}`;
    if (this.unfoldedAtRunTime.has(key)) return { unfold: false, reason: "repeated" };
    this.unfoldedAtRunTime.add(key);
    this.emitter.onRollback(() => this.unfoldedAtRunTime.delete(key));
    return unfold;
  }
}
