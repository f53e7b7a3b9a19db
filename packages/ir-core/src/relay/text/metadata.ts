// The `#[metadata]` section: a JSON graph of nodes, whose root maps each key of `meta[KEY][N]` to an array.
import { fromByteArray, toByteArray } from "base64-js";
import { orRefuse, refuse, type Span } from "../../diagnostic.js";
import type { TensorBytes } from "../../tensor-value.js";
import { constant } from "../build.js";
import type { Attributes, AttributeValue, Constant } from "../module.js";
import type { Cursor } from "./cursor.js";
import { decodeNDArray, encodeNDArray } from "./ndarray.js";

export const METADATA_MARK = "#[metadata]";
export const CONSTANT_KEY = "relay.Constant";

export interface MetaReference {
  readonly key: string;
  readonly index: number;
  readonly text: string;
  readonly span: Span;
}

const REFERENCE = /meta\[ *([\w.]+) *\]\[ *(\d+) *\]/y;

export const seesMeta = (cursor: Cursor): boolean => cursor.sees("meta[");

export function readMeta(cursor: Cursor): MetaReference {
  const text = cursor.peek(REFERENCE) ?? cursor.expected("meta[KEY][INDEX]");
  const span = cursor.span(text.length);
  cursor.advance(text.length);
  const [, key, index] = /\[ *([\w.]+) *\]\[ *(\d+)/.exec(text)!;
  return { key: key!, index: Number(index), text, span };
}

// A node stores every field as a string, so only the field's name tells a number or a flag from the index of a node.
const FLAGS =
  /^(keepdims|exclude|select_last_index|unbiased|allowzero|transpose_[ab]|center|scale|ceil_mode|count_include_pad)$/;
const NUMBERS = /^(groups|num_newaxis|epsilon|alpha|rate|a_min|a_max|depth)$/;
const PLAIN_AXIS = /(ExpandDims|Concatenate|Split|BiasAdd|Softmax|Norm|OneHot)Attrs$/;

function field(value: unknown, key: string | number): unknown {
  return typeof value === "object" && value !== null ? (value as Record<string, unknown>)[key] : undefined;
}

export class Metadata {
  private section: unknown;
  private readonly constants = new Map<number, Constant>();

  constructor(private readonly text: string) {}

  /** Reads the section, which may be needed before the parser reaches it. */
  load(span: Span): unknown {
    if (this.section !== undefined) return this.section;
    const start = this.text.lastIndexOf(METADATA_MARK);
    if (start < 0)
      refuse(
        `this entry needs a ${METADATA_MARK} section, and the file has none; TVM prints it with astext(show_meta_data=True)`,
        span,
      );
    try {
      this.section = JSON.parse(this.text.slice(start + METADATA_MARK.length));
    } catch (error) {
      refuse(`the ${METADATA_MARK} section is not JSON: ${(error as Error).message.split("\n")[0]}`, span);
    }
    return this.section;
  }

  private node(index: unknown, span: Span): unknown {
    return field(field(this.load(span), "nodes"), Number(index));
  }

  entry({ key, index, text, span }: MetaReference): unknown {
    const root = this.node(field(this.load(span), "root"), span);
    const keys = field(root, "keys");
    const array = this.node(field(field(root, "data"), Array.isArray(keys) ? keys.indexOf(key) : -1), span);
    return this.node(field(field(array, "data"), index), span) ?? refuse(`the metadata has no entry ${text}`, span);
  }

  constant(reference: MetaReference): Constant {
    const { key, index, text, span } = reference;
    const node = this.entry(reference);
    if (key !== CONSTANT_KEY) refuse(`${text} is not a constant`, span);
    const known = this.constants.get(index);
    if (known) return known;
    const encoded = field(field(this.section, "b64ndarrays"), Number(field(field(node, "attrs"), "data")));
    if (typeof encoded !== "string" || encoded.length % 4 !== 0 || /[^\w+/=]/.test(encoded))
      refuse(`the metadata holds no base64 data for ${text}`, span);
    const decoded = constant(orRefuse(decodeNDArray(toByteArray(encoded)), span).tensor);
    this.constants.set(index, decoded);
    return decoded;
  }

  /** An entry that is no plain value, such as a device, stands as its own text. */
  value(reference: MetaReference): AttributeValue {
    return this.plain(this.entry(reference), reference, 0);
  }

  private plain(node: unknown, reference: MetaReference, depth: number): AttributeValue {
    const scalar = field(field(node, "attrs"), "value");
    const items = field(node, "data") ?? [];
    switch (field(node, "type_key")) {
      case "":
        return null;
      case "IntImm":
      case "FloatImm":
        return field(field(node, "attrs"), "dtype") === "bool" ? scalar === "1" : Number(scalar);
      case "runtime.String":
        return String(field(node, "repr_str") ?? "");
      case "tir.Any":
      case "tir.SizeVar":
      case "tir.Var":
        return "?";
      case "Array":
        // An attribute is at most a list of lists. Stopping there also ends a cycle.
        if (!Array.isArray(items) || depth > 1) refuse(`${reference.text} is not a valid attribute`, reference.span);
        return items.map((item) => this.plain(this.node(item, reference.span), reference, depth + 1));
      default:
        return reference.text;
    }
  }

  attributes(reference: MetaReference): Attributes {
    const decode = (name: string, stored: string): AttributeValue => {
      if (FLAGS.test(name)) return stored === "1";
      if (NUMBERS.test(name) || (name === "axis" && PLAIN_AXIS.test(reference.key)))
        return Number(stored.replace("inf", "Infinity"));
      if (/^\d+$/.test(stored)) return this.plain(this.node(stored, reference.span), reference, 0);
      return stored === "void" ? "" : stored;
    };
    const fields = Object.entries(field(this.entry(reference), "attrs") ?? {});
    return Object.fromEntries(fields.map(([name, stored]) => [name, decode(name, String(stored))]));
  }
}

/** The section that holds `constants` under `CONSTANT_KEY`, as TVM writes it. */
export function printMetadata(constants: readonly TensorBytes[]): string {
  const header = [
    { type_key: "" },
    { type_key: "Map", keys: [CONSTANT_KEY], data: [2] },
    { type_key: "Array", data: constants.map((_, i) => i + 3) },
  ];
  const entries = constants.map((_, i) => ({
    type_key: CONSTANT_KEY,
    attrs: { _checked_type_: "0", data: `${i}`, span: "0", virtual_device_: "0" },
  }));
  const lines = (items: readonly unknown[]) => items.map((item) => `    ${JSON.stringify(item)}`).join(",\n");
  return `${METADATA_MARK}
{
  "root": 1,
  "nodes": [
${lines([...header, ...entries])}
  ],
  "b64ndarrays": [
${lines(constants.map((tensor) => fromByteArray(encodeNDArray(tensor))))}
  ],
  "attrs": {"tvm_version": "0.19.0"}
}`;
}
