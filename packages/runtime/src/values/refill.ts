import { holdsOnlyBits } from "./check.js";
import { storeScalar } from "./scalars.js";
import { type Arguments, copyElements, type NamedValues, type Tensor, type Value } from "./value.js";

function refillTensor(resident: Tensor, value: unknown): boolean {
  const { dtype, shape, data } = resident;
  if (typeof value !== "object") return shape.length === 0 && storeScalar(data, dtype, value);
  const given = value as Partial<Tensor> | null;
  if (given?.dtype !== dtype || !Array.isArray(given.shape) || given.shape.length !== shape.length) return false;
  for (let axis = 0; axis < shape.length; axis++) if (given.shape[axis] !== shape[axis]) return false;
  if (!(given.data instanceof data.constructor) || given.data.length !== data.length) return false;
  copyElements(data, given.data);
  return dtype !== "bool" || holdsOnlyBits(data as Uint8Array);
}

function refill(resident: Value, value: unknown): boolean {
  if (!Array.isArray(resident)) return "dtype" in (resident as object) && refillTensor(resident as Tensor, value);
  if (!Array.isArray(value) || value.length !== resident.length) return false;
  for (let i = 0; i < resident.length; i++) if (!refill(resident[i], value[i])) return false;
  return true;
}

/**
 * The quick way in: where `args` has just the form and shapes of the arguments that are resident from the run before,
 * only its elements are copied. Where it gives false they must be checked and written afresh.
 */
export function refillArguments(names: readonly string[], resident: readonly Value[], args: Arguments): boolean {
  if (Array.isArray(args)) return refill(resident, args);
  if (typeof args !== "object" || args === null || Object.keys(args).length !== names.length) return false;
  for (let i = 0; i < names.length; i++) if (!refill(resident[i]!, (args as NamedValues)[names[i]!])) return false;
  return true;
}
