import { type DataSignature, leavesOf } from "@residua/runtime";

/**
 * For each data type that has a finite value, the place of a constructor that leads to one: all its data fields are of
 * types that come before it in the map.
 */
export function endingConstructors(dataTypes: readonly DataSignature[]): Map<number, number> {
  const found = new Map<number, number>();
  const ends = ({ fields }: DataSignature["constructors"][number]) =>
    leavesOf(fields).every((type) => type.kind !== "data" || found.has(type.index));
  for (let before = -1; before < found.size; ) {
    before = found.size;
    for (const [index, { constructors }] of dataTypes.entries()) {
      const place = found.has(index) ? -1 : constructors.findIndex(ends);
      if (place >= 0) found.set(index, place);
    }
  }
  return found;
}
