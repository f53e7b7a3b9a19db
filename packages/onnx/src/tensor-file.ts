import { attempt, type Diagnostic, fromBytes, type TensorValue } from "@residua/ir-core";
import type * as E from "fp-ts/lib/Either.js";
import { decodeStoredTensor } from "./file/decode.js";
import { tensorData } from "./file/tensor-data.js";

/** Reads a `.pb` file that holds one `TensorProto`. */
export const decodeTensor = (bytes: Uint8Array): E.Either<Diagnostic, TensorValue> =>
  attempt(() => fromBytes(tensorData(decodeStoredTensor(bytes), {})));
