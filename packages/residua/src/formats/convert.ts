import { type DType, elementAt, halfToBits, isFloat, isHalf, isWide, limitsOf, zeroTensor } from "@residua/ir-core";
import { mismatch, type Path, showValue, type Tensor } from "@residua/runtime";

const MOST_AXES = 64;

/**
 * A tensor of the elements that `elementOf` gives. Floats round. Nothing else changes a value: an integer dtype takes
 * only whole numbers in its range, and a float dtype no finite number that it would make infinite.
 */
export function fillTensor(
  dtype: DType,
  shape: readonly number[],
  elementOf: (position: number) => unknown,
  path: Path,
): Tensor {
  const tensor = zeroTensor(dtype, shape);
  const { data } = tensor;
  const [least, most] = limitsOf(dtype);
  const [float, half, wide] = [isFloat(dtype), isHalf(dtype), isWide(dtype)];
  const expected = float
    ? `a number that fits in ${dtype}`
    : dtype === "bool"
      ? "true, false, 0 or 1"
      : `a whole number that fits in ${dtype}`;

  function store(position: number, given: unknown): boolean {
    const element = dtype === "bool" && typeof given === "boolean" ? Number(given) : given;
    if (typeof element !== "number" && typeof element !== "bigint") return false;
    if (float) {
      data[position] = half ? halfToBits(dtype, Number(element)) : Number(element);
      return Number.isFinite(elementAt(tensor, position)) || (typeof element === "number" && !Number.isFinite(element));
    }
    if (element < least || element > most || (typeof element === "number" && !Number.isInteger(element))) return false;
    data[position] = wide ? BigInt(element) : Number(element);
    return true;
  }

  for (let position = 0; position < data.length; position++) {
    const element = elementOf(position);
    if (store(position, element)) continue;
    const found = typeof element === "bigint" ? `${element}` : showValue(element);
    mismatch(path, expected, shape.length === 0 ? found : `${found} as element ${position}`);
  }
  return tensor;
}

export const convertTensor = (tensor: Tensor, dtype: DType, path: Path): Tensor =>
  tensor.dtype === dtype ? tensor : fillTensor(dtype, tensor.shape, (position) => elementAt(tensor, position), path);

/** The shape of arrays inside arrays, and their innermost items in row-major order. */
export function unnest(nested: unknown, path: Path): { shape: number[]; elements: unknown[] } {
  const shape: number[] = [];
  let elements = [nested];
  while (Array.isArray(elements[0])) {
    const { length } = elements[0];
    const odd = elements.findIndex((row) => !Array.isArray(row) || row.length !== length);
    if (odd >= 0) mismatch(path, `${length} items in every row along axis ${shape.length}`, showValue(elements[odd]));
    if (shape.push(length) > MOST_AXES) mismatch(path, `at most ${MOST_AXES} axes`, "more");
    elements = elements.flat();
  }
  return { shape, elements };
}
