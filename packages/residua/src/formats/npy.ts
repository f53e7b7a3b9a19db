// NumPy's `.npy`, versions 1 to 3, and the zip of them that is `.npz`.
import { byteWidth, DTYPES, type DType, toBytes, zeroTensor } from "@residua/ir-core";
import { alignUp, ResiduaError, type Tensor } from "@residua/runtime";
import { unzipSync } from "fflate";
import { convertTensor } from "./convert.js";
import { isShape, storedTensor, viewOf } from "./stored.js";

const MAGIC = [0x93, ...Array.from("NUMPY", (letter) => letter.charCodeAt(0))];
const LENGTH_AT = 8;
const ALIGNMENT = 64;
const MOST_UNPACKED_BYTES = 2 ** 32 - 1;
/** Deflate packs no tighter than this, so an archive that claims more is not worth allocating for. */
const BEST_PACKING = 1032;

const KINDS: Readonly<Record<string, string>> = {
  c: "complex numbers",
  O: "Python objects",
  U: "strings",
  S: "strings",
  M: "dates",
  m: "durations",
  V: "raw records",
};

const codeOf = (dtype: DType) => `${dtype[0]}${byteWidth(dtype)}`;

interface Header {
  readonly dtype: DType;
  readonly shape: readonly number[];
  readonly bigEndian: boolean;
  readonly fortran: boolean;
}

/** The header is a Python literal. Python 2 wrote its integers with an `L`. */
function parseHeader(text: string, what: string): Header {
  const field = (name: string, value: string) => new RegExp(`['"]${name}['"]\\s*:\\s*${value}`).exec(text);
  if (field("descr", "\\[")) throw new ResiduaError(`${what} holds records with named fields, which are not supported`);
  const [, order, code] = field("descr", "['\"]([<>|=]?)([^'\"]+)['\"]") ?? [];
  const fortran = field("fortran_order", "(True|False)")?.[1];
  const extents = field("shape", "\\(([\\d\\s,L]*)\\)")?.[1];
  const shape = extents === undefined ? undefined : (extents.match(/\d+/g) ?? []).map(Number);
  if (!code || !fortran || !isShape(shape)) throw new ResiduaError(`${what} has a damaged header`);
  const dtype = DTYPES.find((known) => known !== "bfloat16" && codeOf(known) === code);
  if (!dtype)
    throw new ResiduaError(
      `${what} holds ${KINDS[code[0]!] ?? "elements"} (${JSON.stringify(code)}), which are not supported`,
    );
  return { dtype, shape, bigEndian: order === ">", fortran: fortran === "True" };
}

function swapBytes(bytes: Uint8Array, width: number): Uint8Array {
  const swapped = new Uint8Array(bytes.length);
  for (let i = 0; i < bytes.length; i++) swapped[i] = bytes[i ^ (width - 1)]!;
  return swapped;
}

function fromColumnMajor({ dtype, shape, data }: Tensor): Tensor {
  const tensor = zeroTensor(dtype, shape);
  const index = shape.map(() => 0);
  const strides = shape.map(() => 1);
  for (let axis = shape.length - 1; axis > 0; axis--) strides[axis - 1] = strides[axis]! * shape[axis]!;
  for (let from = 0, to = 0; from < data.length; from++) {
    tensor.data[to] = data[from]!;
    for (let axis = 0; axis < shape.length; axis++) {
      to += strides[axis]!;
      if (++index[axis]! < shape[axis]!) break;
      to -= shape[axis]! * strides[axis]!;
      index[axis] = 0;
    }
  }
  return tensor;
}

/** `what` names the array in errors. */
export function readNpy(bytes: Uint8Array, what = "the array"): Tensor {
  if (MAGIC.some((byte, i) => bytes[i] !== byte)) throw new ResiduaError(`${what} does not start as a .npy file does`);
  const cutShort = () => new ResiduaError(`${what} is cut short inside its header`);
  if (bytes.length < LENGTH_AT + 4) throw cutShort();
  const version = bytes[MAGIC.length]!;
  if (version < 1 || version > 3) throw new ResiduaError(`${what} is in version ${version} of .npy; 1 to 3 are read`);
  const start = LENGTH_AT + (version === 1 ? 2 : 4);
  const end = start + viewOf(bytes)[version === 1 ? "getUint16" : "getUint32"](LENGTH_AT, true);
  if (end > bytes.length) throw cutShort();
  const { dtype, shape, bigEndian, fortran } = parseHeader(new TextDecoder().decode(bytes.subarray(start, end)), what);
  const body = bytes.subarray(end);
  const tensor = storedTensor(what, { dtype, shape, bytes: bigEndian ? swapBytes(body, byteWidth(dtype)) : body });
  return fortran ? fromColumnMajor(tensor) : tensor;
}

function unzip(bytes: Uint8Array): Record<string, Uint8Array> {
  let unpacked = 0;
  try {
    return unzipSync(bytes, {
      filter({ name, originalSize }) {
        unpacked += originalSize;
        if (unpacked > Math.min(MOST_UNPACKED_BYTES, bytes.length * BEST_PACKING))
          throw new Error(`it claims to hold ${unpacked} bytes or more`);
        // The Finder adds such entries when it makes a zip.
        return name.endsWith(".npy") && !name.startsWith("__MACOSX/");
      },
    });
  } catch (error) {
    throw new ResiduaError(`the .npz archive cannot be unpacked: ${(error as Error).message}`);
  }
}

export function readNpz(bytes: Uint8Array): Record<string, Tensor> {
  return Object.fromEntries(
    Object.entries(unzip(bytes)).map(([file, content]) => {
      const name = file.slice(0, -".npy".length);
      return [name, readNpy(content, `the array ${JSON.stringify(name)}`)];
    }),
  );
}

/** NumPy has no bfloat16, which is therefore written as the same numbers in float32. */
export function writeNpy(tensor: Tensor): Uint8Array {
  const { dtype, shape, bytes } = toBytes(tensor.dtype === "bfloat16" ? convertTensor(tensor, "float32", "") : tensor);
  const descr = `${byteWidth(dtype) === 1 ? "|" : "<"}${codeOf(dtype)}`;
  const text = `{'descr': '${descr}', 'fortran_order': False, 'shape': (${shape.join(", ")}${shape.length === 1 ? "," : ""}), }`;
  const start = LENGTH_AT + 2;
  const end = alignUp(start + text.length + 1, ALIGNMENT);
  const file = new Uint8Array(end + bytes.length);
  file.set([...MAGIC, 1, 0]);
  viewOf(file).setUint16(LENGTH_AT, end - start, true);
  file.set(new TextEncoder().encode(`${text.padEnd(end - start - 1)}\n`), start);
  file.set(bytes, end);
  return file;
}
