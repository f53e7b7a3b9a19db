import { decodeTensor } from "@residua/onnx";
import type { Tensor } from "@residua/runtime";
import { orThrow } from "../compile/refusals.js";

/** A `.pb` file that holds one of ONNX's `TensorProto`s. */
export const readTensorProto = (bytes: Uint8Array): Tensor => orThrow(decodeTensor(bytes));
