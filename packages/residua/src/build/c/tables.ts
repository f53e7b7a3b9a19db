import { byteWidth } from "@residua/ir-core";
import { type Extent, fieldOffsets, ResiduaError } from "@residua/runtime";
import { showTensor } from "../text.js";
import { hasFixedShape, leavesIn, type Member } from "./interface.js";
import type { Plan } from "./plan.js";
import { quoted } from "./spelling.js";

const TABLE_TYPES = `/* How the structures of model.h correspond to the records that compiled code reads and writes. */
typedef enum { SCALAR, FIXED_TENSOR, SHAPED_TENSOR, DATA } field_kind;

typedef struct {
  field_kind kind;
  size_t member, slot; /* Its offsets in the structure, and in the record. */
  size_t width, rank; /* Of a tensor or a scalar. */
  size_t first; /* A tensor's place in EXTENTS, or a data type's in DATA_TYPES. */
  const char *mismatch;
} field;

typedef struct { size_t first_field, fields; } layout;
typedef struct { size_t first_layout, constructors, bytes; } data_type;

/* An extent is a number, or OPEN, or FIRST_SIZE less the number of a size. */
enum { OPEN = -1, FIRST_SIZE = -2 };`;

/** C has no empty arrays. */
const table = (declaration: string, rows: readonly string[], blank: string) =>
  `static const ${declaration}[] = {\n${(rows.length > 0 ? rows : [blank]).map((row) => `  ${row},\n`).join("")}};`;

export function tables({ api, description }: Plan): string {
  const [fields, extents, layouts]: [string[], string[], string[]] = [[], [], []];
  const sizes = new Map(description.sizes.map((name, i) => [name, i]));
  const extentOf = (extent: Extent) => {
    if (typeof extent === "number") return extent;
    return extent !== null && sizes.has(extent) ? `FIRST_SIZE - ${sizes.get(extent)}` : "OPEN";
  };
  let extentCount = 0;

  function addLayout(structure: string, members: readonly Member[], role: string, path = ""): void {
    const leaves = leavesIn(members, path);
    const slots = fieldOffsets(members.map(({ type }) => type));
    layouts.push(`{${fields.length}, ${leaves.length}}`);
    for (const [i, { name, label, type }] of leaves.entries()) {
      const place = `offsetof(${structure}, ${name}), ${slots[i]}`;
      const mismatch = quoted(`${role} ${label}: expected ${type.kind === "data" ? type.name : showTensor(type)}`);
      if (type.kind === "data") fields.push(`{DATA, ${place}, 0, 0, ${type.index}, ${mismatch}}`);
      else {
        const rank = type.shape.length;
        const kind = rank === 0 ? "SCALAR" : hasFixedShape(type) ? "FIXED_TENSOR" : "SHAPED_TENSOR";
        fields.push(`{${kind}, ${place}, ${byteWidth(type.dtype)}, ${rank}, ${extentCount}, ${mismatch}}`);
        if (rank > 0) extents.push(type.shape.map(extentOf).join(", "));
        extentCount += rank;
      }
    }
  }

  addLayout(`${api.prefix}_inputs`, api.inputs, "input");
  addLayout(`${api.prefix}_outputs`, api.outputs, "output");
  const dataTypes = api.dataTypes.map(({ name, constructors }) => {
    const first = layouts.length;
    for (const ctor of constructors) addLayout(name, ctor.members, "field", `as.${ctor.name}.`);
    return `{${first}, ${constructors.length}, sizeof(${name})}`;
  });
  const failures = description.failures.map(({ reason, span }) => quoted(new ResiduaError(reason, span).message));
  return [
    TABLE_TYPES,
    `enum { SIZES = ${sizes.size}, INPUTS = 0, OUTPUTS = 1 };`,
    table("int64_t EXTENTS", extents, "0"),
    table("field FIELDS", fields, "{SCALAR, 0, 0, 0, 0, 0, NULL}"),
    table("layout LAYOUTS", layouts, ""),
    table("data_type DATA_TYPES", dataTypes, "{0, 0, 0}"),
    table("char *const FAILURES", failures, "NULL"),
  ].join("\n\n");
}
