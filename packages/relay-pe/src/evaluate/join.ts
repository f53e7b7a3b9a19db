import { type Atom, type Block, type Type, tupleType } from "@residua/ir-core";
import type { Emitter } from "./emitter.js";
import type { Dynamic, Partial, Scope } from "./partial.js";
import type { Residualiser } from "./residualise.js";
import { fill, skeletonOf } from "./skeleton.js";

/** An evaluated arm of a run-time branch. */
export interface Arm {
  readonly scope: Scope;
  readonly value: Partial;
}

/**
 * The value of a run-time branch. What its arms' values have in common stays static, and the residual branch, which
 * `emitBranch` makes, returns only the rest.
 */
export function joinArms(
  emitter: Emitter,
  residualiser: Residualiser,
  arms: readonly Arm[],
  emitBranch: (blocks: readonly Block[], type: Type) => Dynamic,
): Partial {
  const lists = arms.map(({ value }) => [value]);
  const skeleton = skeletonOf(lists, ["t"], { keepsShared: arms.length > 1 });
  const { holes } = skeleton;
  const type = holes.length === 1 ? holes[0]!.type : tupleType(holes.map((hole) => hole.type));
  const blocks = arms.map(({ scope }, arm): Block => {
    const leave = emitter.enter(scope);
    const parts = holes.map(({ sources }) => sources[arm]!.value);
    const result: Atom = residualiser.atom(parts.length === 1 ? parts[0]! : emitter.clock.tuple(parts));
    leave();
    return { bindings: scope.bindings, result };
  });
  const result = emitBranch(blocks, type);
  const fillers = holes.length === 1 ? [result] : holes.map((_, index) => emitter.field(result, index));
  return fill(emitter.clock, skeleton, fillers, emitter.scope)[0]!;
}
