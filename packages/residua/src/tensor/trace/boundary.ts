// Between the user's arrays and objects and the runtime's flat values. Data may nest to any depth.
import { descend, runWork, type Work } from "@residua/ir-core";
import type { Path, Value } from "@residua/runtime";
import { assembled, assembler, type Form, forEachLeaf, StructureSpec, specsOf } from "./forms.js";

/** The leaves of `value`. The runtime checks the tensors among them. */
export function* inward(form: Form, value: unknown, path: Path, ancestors: Set<unknown>): Work<Value[]> {
  const leaves: Value[] = [];
  const nested: (readonly [number, Work<Value>])[] = [];
  forEachLeaf(form, value, path, (spec, leaf, place) => {
    if (spec instanceof StructureSpec) nested.push([leaves.length, spec.inward(leaf, place, ancestors)]);
    leaves.push(leaf as Value);
  });
  for (const [at, work] of nested) leaves[at] = yield* descend(work);
  return leaves;
}

export function* outward(form: Form, leaves: readonly Value[]): Work<unknown> {
  const converted: unknown[] = [];
  for (const [i, spec] of specsOf(form).entries())
    converted.push(spec instanceof StructureSpec ? yield* descend(spec.outward(leaves[i]!)) : leaves[i]);
  return assembled(form, converted);
}

/** `outward` for many values of one form. */
export function resultReader(form: Form): (leaves: readonly Value[]) => unknown {
  const hasStructures = specsOf(form).some((spec) => spec instanceof StructureSpec);
  return hasStructures ? (leaves) => runWork(outward(form, leaves)) : assembler(form);
}

/** The leaves of a value that holds `count` of them, as `packed` made it. */
export const unpackedValue = (value: Value, count: number): readonly Value[] =>
  count === 1 ? [value] : (value as Value[]);
