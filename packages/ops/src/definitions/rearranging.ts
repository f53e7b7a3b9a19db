// Operators that reorder or repeat elements.
import {
  add,
  type Expr,
  eq,
  floorDiv,
  floorMod,
  int,
  mul,
  printExpr,
  productOf,
  refuse,
  sub,
  type Tensor,
} from "@residua/ir-core";
import { dtypeName, integer, list, oneOf, optional, orElse, positive, symbolic, text } from "../attributes.js";
import { operator } from "../define.js";
import { converted, element, stretched, tabulate } from "../elements.js";
import {
  axesOf,
  axisIn,
  checkedShape,
  checkStretch,
  distinctAxes,
  isOne,
  type Need,
  type Shape,
  showShape,
} from "../extents.js";
import { ranked, tensor, tensors } from "../operands.js";
import type { Operator } from "../operator.js";
import { flattened, reshaped } from "./reshaping.js";

export function transposed(x: Tensor, order: readonly number[]): Tensor {
  if (order.every((axis, i) => axis === i)) return x;
  const place = axesOf(order).map((axis) => order.indexOf(axis));
  return tabulate(
    "transpose",
    order.map((axis) => x.shape[axis]!),
    (index) =>
      element(
        x,
        place.map((i) => index[i]!),
      ),
  );
}

function broadcastTo(x: Tensor, shape: Shape, need: Need): Tensor {
  checkStretch(x.shape, shape, need);
  return tabulate("broadcast", shape, (index) => stretched(x, shape, index));
}

/** In `NCHW4c`, `C` counts blocks of four channels, and `4c` the channels within a block. */
class Layout {
  private readonly axes: readonly string[];

  constructor(readonly name: string) {
    this.axes = name.match(/[A-Z]|[1-9]\d*[a-z]/g) ?? [];
    const letters = this.axes.map((axis) => axis.at(-1)!);
    const isSound = new Set(letters).size === letters.length && letters.every((c) => letters.includes(c.toUpperCase()));
    if (this.axes.join("") !== name || !isSound) refuse(`expected a layout such as "NCHW" or "NCHW4c", got "${name}"`);
  }

  get rank(): number {
    return this.axes.length;
  }

  get letters(): string {
    return this.axes
      .filter((axis) => axis.length === 1)
      .sort()
      .join("");
  }

  blockOf(letter: string): number {
    return Number.parseInt(this.axes.find((axis) => axis.endsWith(letter.toLowerCase())) ?? "1", 10);
  }

  /** One item for each axis, from the letter that it belongs to and that letter's block size. */
  map(outer: (letter: string, block: number) => Expr, inner: (letter: string, block: number) => Expr): Expr[] {
    return this.axes.map((axis) => {
      const letter = axis.at(-1)!.toUpperCase();
      return (axis.length === 1 ? outer : inner)(letter, this.blockOf(letter));
    });
  }

  outerOf(letter: string, items: Shape): Expr {
    return items[this.axes.indexOf(letter)]!;
  }

  innerOf(letter: string, items: Shape): Expr | undefined {
    return items[this.axes.findIndex((axis) => axis.endsWith(letter.toLowerCase()))];
  }
}

export function inLayout(x: Tensor, source: string, target: string, need: Need): Tensor {
  const [from, to] = [new Layout(source), new Layout(target)];
  if (from.letters !== to.letters) refuse(`expected a layout with the axes of "${target}", got "${source}"`);
  const misfit = () => `the shape ${showShape(x.shape)} does not have the layout "${source}"`;
  if (x.shape.length !== from.rank) refuse(misfit());
  if (source === target) return x;
  const blocksAlong = (letter: string, block: number) => {
    need(eq(from.innerOf(letter, x.shape) ?? 1, from.blockOf(letter)), misfit);
    const extent = mul(from.outerOf(letter, x.shape), from.blockOf(letter));
    need(eq(floorMod(extent, block), 0), () => `${printExpr(extent)} does not divide into blocks of ${block}`);
    return floorDiv(extent, block);
  };
  return tabulate(
    "layout",
    to.map(blocksAlong, (_, block) => int(block)),
    (index) => {
      const place = (letter: string) =>
        add(mul(to.outerOf(letter, index), to.blockOf(letter)), to.innerOf(letter, index) ?? 0);
      const source = from.map(
        (letter, block) => floorDiv(place(letter), block),
        (letter, block) => floorMod(place(letter), block),
      );
      return element(x, source);
    },
  );
}

function tile(x: Tensor, reps: Shape, need: Need): Tensor {
  const rank = Math.max(x.shape.length, reps.length);
  const aligned = (shape: Shape) => Array.from({ length: rank }, (_, i) => shape[i + shape.length - rank] ?? int(1));
  const [extents, counts] = [aligned(x.shape), aligned(checkedShape(reps, need))];
  return tabulate(
    "tile",
    extents.map((extent, axis) => mul(extent, counts[axis]!)),
    (index) => {
      const wrapped = index.map((i, axis) => (isOne(counts[axis]!) ? i : floorMod(i, extents[axis]!)));
      return element(x, wrapped.slice(rank - x.shape.length));
    },
  );
}

const BLOCKS = {
  block_size: orElse(positive, 1),
  layout: orElse(text, "NCHW"),
  mode: orElse(oneOf("DCR", "CRD"), "DCR"),
};

/** Moves square blocks between the channels and the plane: in six axes, that is one transposition. */
const movingBlocks = (name: string, toSpace: boolean) =>
  operator(name, { x: tensor }, BLOCKS, ({ layout, mode, ...args }, need) => {
    const [x, side] = [inLayout(args.x, layout, "NCHW", need), int(args.block_size)];
    const [batch, channels, height, width] = x.shape as [Expr, Expr, Expr, Expr];
    const blocksIn = (extent: Expr, block: Expr) => {
      need(
        eq(floorMod(extent, block), 0),
        () => `${printExpr(extent)} does not divide into blocks of ${printExpr(block)}`,
      );
      return floorDiv(extent, block);
    };
    const [depth, rows, columns] = toSpace
      ? [blocksIn(channels, mul(side, side)), height, width]
      : [channels, blocksIn(height, side), blocksIn(width, side)];
    const extents: Record<string, Expr> = { n: batch, c: depth, h: rows, w: columns, y: side, x: side };
    const [deep, wide] = [
      ["n", mode === "DCR" ? "yxc" : "cyx", "h", "w"],
      ["n", "c", "hy", "wx"],
    ];
    const [from, to] = toSpace ? [deep, wide] : [wide, deep];
    const extentsOf = (letters: string) => Array.from(letters, (letter) => extents[letter]!);
    const order = Array.from(to.join(""), (letter) => from.join("").indexOf(letter));
    const moved = transposed(reshaped(x, extentsOf(from.join("")), need), order);
    return inLayout(
      reshaped(
        moved,
        to.map((letters) => productOf(extentsOf(letters))),
        need,
      ),
      "NCHW",
      layout,
      need,
    );
  });

export const REARRANGING: readonly Operator[] = [
  operator("transpose", { x: tensor }, { axes: optional(list(integer)) }, ({ x, axes }) => {
    const rank = x.shape.length;
    if (axes && axes.length !== rank) refuse(`expected ${rank} axes, got [${axes.join(", ")}]`);
    return transposed(x, axes ? distinctAxes(rank, axes) : axesOf(x.shape).reverse());
  }),
  operator(
    "broadcast_to",
    { x: tensor },
    { shape: list(symbolic), dtype: optional(dtypeName) },
    ({ x, shape, dtype }, need) => broadcastTo(converted(x, dtype), checkedShape(shape, need), need),
  ),
  operator("broadcast_to_like", { x: tensor, like: tensor }, {}, ({ x, like }, need) =>
    broadcastTo(x, like.shape, need),
  ),
  operator("tile", { x: tensor }, { reps: list(symbolic) }, ({ x, reps }, need) => tile(x, reps, need)),
  operator("repeat", { x: tensor }, { repeats: positive, axis: optional(integer) }, ({ repeats, ...args }, need) => {
    const x = args.axis === undefined ? flattened(args.x, need) : args.x;
    const axis = axisIn(x.shape.length, args.axis ?? 0);
    return tabulate("repeat", x.shape.with(axis, mul(x.shape[axis]!, repeats)), (index) =>
      element(x, index.with(axis, floorDiv(index[axis]!, repeats))),
    );
  }),
  operator("reverse", { x: tensor }, { axis: integer }, ({ x, ...args }) => {
    const axis = axisIn(x.shape.length, args.axis);
    return tabulate("reverse", x.shape, (index) =>
      element(x, index.with(axis, sub(sub(x.shape[axis]!, 1), index[axis]!))),
    );
  }),
  movingBlocks("nn.depth_to_space", true),
  movingBlocks("nn.space_to_depth", false),
  operator("meshgrid", { vectors: tensors }, { indexing: orElse(oneOf("ij", "xy"), "ij") }, (args, need) => {
    const vectors = args.vectors.map((vector, i) => flattened(ranked(tensor, 0, 1)(vector, `vectors.${i}`), need));
    const axisOf = (i: number) => (args.indexing === "xy" && i < 2 && vectors.length > 1 ? 1 - i : i);
    const shape = vectors.map((_, axis) => vectors[axisOf(axis)]!.shape[0]!);
    return vectors.map((vector, i) => tabulate("meshgrid", shape, (index) => element(vector, [index[axisOf(i)]!])));
  }),
  operator("layout_transform", { x: tensor }, { src_layout: text, dst_layout: text }, (args, need) =>
    inLayout(args.x, args.src_layout, args.dst_layout, need),
  ),
];
