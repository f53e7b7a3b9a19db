import { byteWidth, type Expr, type Tensor, type Variable } from "@residua/ir-core";
import type { Instruction } from "../flow.js";
import { countOf } from "./tensors.js";

const bytesOf = (row: Tensor): number => countOf(row.shape) * byteWidth(row.dtype);

/** Makes room for `count` tensors like `row`, one after another. */
export const makeRows = (result: Variable, row: Tensor, count: number): Instruction => ({
  kind: "buffer",
  result,
  bytes: count * bytesOf(row),
});

/** Copies `value`, which holds a tensor like `row`, to the row `at`. */
export const fillRow = (buffer: Variable, row: Tensor, at: Expr, value: Variable): Instruction => ({
  kind: "fill",
  buffer,
  at,
  value,
  bytes: bytesOf(row),
});
