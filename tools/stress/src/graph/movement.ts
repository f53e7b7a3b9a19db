import { elementCount } from "@residua/ir-core";
import type { Choices } from "../choices.js";
import type { Proposal } from "./graph.js";
import { isNumeric, type Recipe } from "./step.js";

const moves = (op: string, operands: Proposal["operands"], attrs: Proposal["attrs"] = {}): Proposal => ({
  op,
  operands,
  attrs,
  rounding: "none",
});

/** Another shape for `count` elements. */
function factorise(choices: Choices, count: number): number[] {
  const shape: number[] = [];
  let left = count;
  for (let axes = choices.between(0, 3); axes > 0; axes--) {
    shape.push(choices.pick([1, 2, 3, 4, 5, 7, 8, 16].filter((factor) => left % factor === 0)));
    left /= shape.at(-1)!;
  }
  return shape.toSpliced(choices.between(0, shape.length), 0, choices.chance(0.5) ? -1 : left);
}

export const MOVEMENT: readonly Recipe[] = [
  [
    4,
    (s) => {
      const x = s.tensor(2);
      return moves("transpose", [x], { axes: s.shuffled([...x.value.shape.keys()]) });
    },
  ],
  [
    4,
    (s, c) => {
      const x = s.tensor();
      return moves("reshape", [x], { newshape: factorise(c, elementCount(x.value.shape)), allowzero: true });
    },
  ],
  [0.7, (s, c) => moves(c.pick(["nn.batch_flatten", "squeeze"]), [s.tensor(1)])],
  [
    1.5,
    (s, c) => {
      const x = s.tensor(1);
      return moves(c.pick(["expand_dims", "reverse"]), [x], { axis: s.axis(x) });
    },
  ],
  [
    3,
    (s, c) => {
      const x = s.tensor(1);
      const axes = s.shuffled([...x.value.shape.keys()]).slice(0, c.between(1, 2));
      const strides = axes.map(() => c.pick([1, 1, 2, 3, -1, -2]));
      const edge = (i: number, atStart: boolean) =>
        strides[i]! > 0 === atStart ? c.pick([0, 1, 2, -99999]) : c.pick([99999, -1, -2, 4]);
      const [begin, end] = [true, false].map((atStart) => axes.map((_, i) => edge(i, atStart)));
      return moves("slice", [x], { begin: begin!, end: end!, strides, axes });
    },
  ],
  [
    3,
    (s, c) => {
      const x = s.tensor(1);
      const [axis, op] = [s.axis(x), c.chance(0.2) ? "stack" : "concatenate"];
      const { dtype, shape } = x.value;
      const other = () =>
        s.shaped(dtype, op === "stack" || c.chance(0.4) ? shape : shape.with(axis, s.graph.extent(c, 17)));
      return moves(op, [s.shuffled([x, ...s.each(c.between(0, 3), other)])], { axis });
    },
  ],
  [
    2,
    (s, c) => {
      const x = s.tensor(1);
      const axis = s.axis(x);
      const cuts = s.each(c.between(1, 2), () => c.between(0, x.value.shape[axis]!)).sort((a, b) => a - b);
      return moves("split", [x], { indices_or_sections: c.chance(0.5) ? cuts : c.between(2, 4), axis });
    },
  ],
  [
    2.5,
    (s, c) => {
      const x = s.tensor(1);
      const pad_width = x.value.shape.map(() => (c.chance(0.5) ? s.each(2, () => c.pick([1, 0, 2, 3, -1])) : [0, 0]));
      const pad_mode = c.pick(["constant", "constant", "edge", "reflect", "wrap"]);
      return moves("nn.pad", [x, s.shaped(x.value.dtype, [])], { pad_width, pad_mode });
    },
  ],
  [
    2,
    (s, c) => {
      const x = s.tensor(1);
      const { shape } = x.value;
      if (c.chance(0.3)) return moves("repeat", [x], { repeats: c.between(1, 3), axis: s.axis(x) });
      if (c.chance(0.5)) return moves("tile", [x], { reps: shape.map(() => c.pick([1, 2, 1, 3])) });
      return moves("broadcast_to", [x], {
        shape: [c.between(1, 3), ...shape.map((n) => (n === 1 ? c.between(1, 9) : n))],
      });
    },
  ],
  [
    2,
    (s, c) => {
      const x = s.tensor(1);
      const axis = s.axis(x);
      const indices = s.indices(
        s.each(c.between(0, 2), () => s.graph.extent(c, 9)),
        x.value.shape[axis]!,
      );
      return moves("take", [x, indices], { axis: c.chance(0.15) ? null : axis, mode: c.pick(["clip", "wrap"]) });
    },
  ],
  [
    2,
    (s, c) => {
      const x = s.tensor(1, 6, isNumeric);
      const [axis, { dtype, shape }] = [s.axis(x), x.value];
      const indices = s.indices(shape.with(axis, s.graph.extent(c, 9)), shape[axis]!);
      if (c.chance(0.5)) return moves("gather", [x, indices], { axis });
      const operands = [x, indices, s.shaped(dtype, indices.value.shape)];
      return {
        op: "scatter_elements",
        operands,
        attrs: { axis, reduction: c.pick(["add", "update", "max", "min"]) },
        rounding: "sums",
        jumps: "slope",
      };
    },
  ],
  [
    1,
    (s, c) => {
      const x = s.tensor(1, 6, isNumeric);
      const { dtype, shape } = x.value;
      const [depth, count] = [c.between(1, shape.length), s.graph.extent(c, 9)];
      const indices = s.indices([depth, count], Math.min(...shape));
      if (c.chance(0.5)) return moves("gather_nd", [x, indices]);
      const operands = [x, indices, s.shaped(dtype, [count, ...shape.slice(depth)])];
      return { op: "scatter_nd", operands, attrs: { mode: c.pick(["add", "update"]) }, rounding: "sums" };
    },
  ],
  [
    1.5,
    (s, c) => {
      const x = s.tensor(1);
      const [axis, { dtype, shape }] = [s.axis(x), x.value];
      const [start, size] = [s.indices([], shape[axis]!), c.between(0, shape[axis]!)];
      if (c.chance(0.5)) return moves("dynamic_slice", [x, start], { size, axis });
      return moves("dynamic_update", [x, s.shaped(dtype, shape.with(axis, size)), start], { axis });
    },
  ],
  [
    0.5,
    (s, c) => {
      const [depth, dtype] = [s.graph.extent(c, 33), s.dtype()];
      const operands = [s.indices(s.graph.shape(c, c.between(0, 2)), depth), s.shaped(dtype, []), s.shaped(dtype, [])];
      return moves("one_hot", operands, { depth, axis: c.pick([-1, 0]), dtype });
    },
  ],
  [
    0.4,
    (s, c) => moves("arange", [], { stop: s.graph.extent(c, 200), step: c.between(1, 2), dtype: s.dtype(isNumeric) }),
  ],
  [0.3, (s) => ({ ...moves("flat_nonzero", [s.tensor()]), jumps: "value" })],
  [
    0.3,
    (s, c) =>
      moves("layout_transform", [s.tensor(4, 4)], { src_layout: "NCHW", dst_layout: c.pick(["NHWC", "NCHW4c"]) }),
  ],
];
