import { isFloat, printType, refuse, type Type } from "@residua/ir-core";
import type { DataType, Draft } from "../program/draft.js";
import { fieldTypes } from "../program/emitter.js";
import { remembered } from "../remembered.js";

/** A part of a value that has an adjoint: a float tensor, or data that holds one. `path` leads to it through tuples. */
export interface Leaf {
  readonly path: readonly number[];
  readonly type: Type;
}

/** Only a type that grows without end as its fields are opened gets this long. */
const LONGEST_TYPE = 4096;

/** Finds the parts of types that reverse mode follows. A cell is not a leaf: its adjoint lives beside it. */
export class Leaves {
  private readonly leaves = new Map<Type, readonly Leaf[]>();
  private readonly starts = new Map<Type, readonly number[]>();
  private readonly contents = new Map<string, { floats: boolean; cells: boolean }>();

  constructor(private readonly draft: Draft) {}

  of(type: Type): readonly Leaf[] {
    if (type.kind === "tensor") return isFloat(type.dtype) ? [{ path: [], type }] : [];
    return remembered(this.leaves, type, () => {
      if (type.kind === "data") return this.contentsOf(type).floats ? [{ path: [], type }] : [];
      return fieldTypes(type).flatMap((field, index) =>
        this.of(field).map((leaf) => ({ path: [index, ...leaf.path], type: leaf.type })),
      );
    });
  }

  /** Where the leaves of field `index` start among those of `tuple`. */
  startOf(tuple: Type, index: number): number {
    const starts = remembered(this.starts, tuple, () => {
      const counts = [0];
      for (const field of fieldTypes(tuple)) counts.push(counts.at(-1)! + this.of(field).length);
      return counts;
    });
    return starts[index]!;
  }

  /** The share of field `index` in `all`, which has one entry for each leaf of `tuple`. */
  slice<A>(all: readonly A[], tuple: Type, index: number): A[] {
    return all.slice(this.startOf(tuple, index), this.startOf(tuple, index + 1));
  }

  holdsCell(type: Type): boolean {
    if (type.kind === "data") return this.contentsOf(type).cells;
    return type.kind === "ref" || fieldTypes(type).some((field) => this.holdsCell(field));
  }

  private contentsOf(root: DataType): { floats: boolean; cells: boolean } {
    return remembered(this.contents, printType(root), () => {
      const found = { floats: false, cells: false };
      const opened = new Set<string>();
      const types: Type[] = [root];
      for (const type of types) {
        if (type.kind === "tensor") found.floats ||= isFloat(type.dtype);
        if (type.kind === "ref") found.cells = true;
        for (const field of fieldTypes(type)) types.push(field);
        if (type.kind !== "data") continue;
        const key = printType(type);
        if (key.length > LONGEST_TYPE)
          refuse(`grad cannot follow the type ${root.name}: its fields have ever larger types`);
        if (opened.has(key)) continue;
        opened.add(key);
        for (const { fields } of this.draft.constructorsOf(type)) for (const field of fields) types.push(field);
      }
      return found;
    });
  }
}
