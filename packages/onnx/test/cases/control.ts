import { type Builder, scalar } from "../models.js";
import { at, type Case, int, rows } from "./case.js";

/** The body of a loop with one tensor as its state. */
const loopBody = (g: Builder, dims: string[], step: (body: Builder, state: string) => string[]) =>
  g.subgraph((body) => {
    for (const dtype of ["int64", "bool"] as const) body.input([], dtype);
    return step(body, body.input(dims));
  });

export const CONTROL: Case[] = at(21, {
  "If with branches of different extents": (g) => {
    const x = rows(g);
    return g.op("If", [g.op("Greater", [g.extent(x, 1), int(4)])], {
      then_branch: g.subgraph((inner) => [inner.op("Neg", [x])]),
      else_branch: g.subgraph((inner) => [inner.op("Concat", [x, x], { axis: 1 })]),
    });
  },
  "a Loop that grows its state": (g) => {
    const x = rows(g);
    const body = loopBody(g, ["rows", "w"], (inner, state) => [
      inner.op("Identity", [scalar(1, "bool")]),
      inner.op("Concat", [state, x], { axis: 0 }),
    ]);
    return g.op("Loop", [g.extent(x, 1), "", x], { body });
  },
  "a Loop that its data ends": (g) => {
    const body = loopBody(g, ["w"], (inner, state) => {
      const halved = inner.op("Mul", [state, scalar(0.5)]);
      const size = inner.op("ReduceL1", [halved], { keepdims: 0 });
      return [inner.op("Greater", [size, scalar(0.1)]), halved, size];
    });
    return g.several(2, "Loop", ["", scalar(1, "bool"), g.input(["w"])], { body });
  },
  Scan: (g) => {
    const body = g.subgraph((inner) => {
      const sum = inner.op("Add", [inner.input(["n"]), inner.input(["n"])]);
      return [sum, inner.op("Neg", [sum])];
    });
    return g.several(2, "Scan", [g.input(["n"]), rows(g)], {
      body,
      num_scan_inputs: 1,
      scan_input_axes: [1],
      scan_input_directions: [1],
    });
  },
  "a sequence of known members": (g) => {
    const three = g.op("SequenceInsert", [g.op("SequenceConstruct", [rows(g), rows(g)]), rows(g), int(1)]);
    return [
      g.op("ConcatFromSequence", [g.op("SequenceErase", [three, int(0)])], { axis: 0, new_axis: 1 }),
      g.op("SequenceLength", [three]),
    ];
  },
  "a sequence of run-time length": (g) => {
    const parts = g.op("SplitToSequence", [rows(g), int(2)], { axis: 1 });
    const negated = g.op("SequenceMap", [parts], {
      body: g.subgraph((inner) => [inner.op("Neg", [inner.input(["n", "part"])])], "float32"),
    });
    const longer = g.op("SequenceInsert", [negated, g.op("SequenceAt", [parts, int(-1)]), int(0)]);
    return g.op("ConcatFromSequence", [longer], { axis: 1 });
  },
  optionals: (g) => {
    const some = g.op("Optional", [rows(g)]);
    return [g.op("OptionalHasElement", [some]), g.op("OptionalGetElement", [some])];
  },
});
