import { countOf, type TensorSignature } from "@residua/runtime";
import { inComment, showTensor } from "../text.js";
import { type CInterface, type DataType, hasFixedShape, itemsOf, leavesIn, type Member } from "./interface.js";
import { isStatic, MAX_DEPTH, type Plan, workspaceBytes } from "./plan.js";
import { elementType } from "./spelling.js";

const shapedName = ({ prefix }: CInterface, { dtype, shape }: TensorSignature) => `${prefix}_${dtype}_${shape.length}d`;

function declare(api: CInterface, { name, label, type }: Member, indent: string): string {
  if (type.kind === "tuple") return `${indent}${structure(api, itemsOf(type.fields, label), indent)} ${name};`;
  const declared = () => {
    if (type.kind === "data") return `const ${api.dataTypes[type.index]!.name} *`;
    if (!hasFixedShape(type)) return `${shapedName(api, type)} `;
    return type.shape.length > 0 ? `const ${elementType(type.dtype)} *` : `${elementType(type.dtype)} `;
  };
  const shown = type.kind === "data" ? type.name : showTensor(type);
  return `${indent}${declared()}${name}; /* ${inComment(`${label}: ${shown}`)} */`;
}

function structure(api: CInterface, members: readonly Member[], indent = ""): string {
  const lines = members.map((member) => declare(api, member, `${indent}  `));
  return `struct {\n${lines.join("\n") || `${indent}  char unused;`}\n${indent}}`;
}

function shapedTypes(api: CInterface): string[] {
  const fields = api.dataTypes.flatMap(({ constructors }) => constructors.flatMap(({ members }) => members));
  const types = leavesIn([...api.inputs, ...api.outputs, ...fields]).flatMap(({ type }) =>
    type.kind === "tensor" && !hasFixedShape(type)
      ? `typedef struct { const ${elementType(type.dtype)} *data; int64_t shape[${type.shape.length}]; } ${shapedName(api, type)};`
      : [],
  );
  return types.length > 0 ? [["/* Tensors whose shapes vary. */", ...new Set(types)].join("\n")] : [];
}

function dataType(api: CInterface, { name, label, constructors }: DataType): string {
  const filled = constructors.filter(({ members }) => members.length > 0);
  const cases = filled.map((ctor) => `    ${structure(api, ctor.members, "    ")} ${ctor.name};\n`);
  const tags = constructors.length > 0 ? `enum { ${constructors.map(({ tag }) => tag).join(", ")} };\n` : "";
  const union = cases.length > 0 ? `  union {\n${cases.join("")}  } as;\n` : "";
  return `/* A value of ${inComment(label)}. The tag says which constructor made it. */\n${tags}struct ${name} {\n  int tag;\n${union}};`;
}

const WORKSPACE_NOTES = {
  static: "All the memory that a context ever needs.",
  dynamic: `The least memory that a context needs. Inputs of varying size, and all that a run makes as it goes, take more:
   a run uses whatever the workspace has beyond this, and fails cleanly if that is too little.`,
};

export function header(plan: Plan): string {
  const { api, threads, flags, embedWeights } = plan;
  const { prefix, upper, dataTypes } = api;
  const building = ["cc -O2", ...flags, "*.c -lm", ...(threads > 1 ? ["-lpthread"] : [])].join(" ");
  const weights = embedWeights ? "" : "const void *weights, size_t weights_bytes, ";
  const counts = [...api.counts.values()].map(
    ({ macro, type }) => `#define ${macro} ${countOf(type.shape as number[])}`,
  );
  const parts = [
    `/* A model built by Residua. It is C11 with the vector extensions of GCC and Clang. For full speed, compile it as

     ${building}

   It never allocates, and has no global state. A context serves one thread at a time, and contexts may share weights.
   Tensors are in row-major order, and 16-bit floats are held as their bits. */
#ifndef ${upper}_H_INCLUDED
#define ${upper}_H_INCLUDED

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif`,
    ...(embedWeights ? [] : [`/* The size of weights.bin. */\n#define ${upper}_WEIGHTS_BYTES ${plan.weightsBytes}u`]),
    `/* ${WORKSPACE_NOTES[isStatic(plan.description) ? "static" : "dynamic"]} */
#define ${upper}_WORKSPACE_BYTES ${workspaceBytes(plan)}u`,
    `/* The most threads that can share a run. */\n#define ${upper}_MAX_THREADS ${threads}`,
    ...(counts.length > 0
      ? [["/* The number of elements in each tensor of a fixed shape. */", ...counts].join("\n")]
      : []),
    `typedef enum {
  ${upper}_OK = 0,
  ${upper}_BAD_ARGUMENT, /* A null pointer, a wrong shape or tag, or data that nests more than ${MAX_DEPTH} deep. */
  ${upper}_BAD_WEIGHTS, /* The weights are truncated, or belong to another model. */
  ${upper}_OUT_OF_MEMORY, /* The workspace is too small. */
  ${upper}_FAILED /* The model itself stopped, as when no clause of a match applies. */
} ${prefix}_status;`,
    ...shapedTypes(api),
    dataTypes.map(({ name }) => `typedef struct ${name} ${name};`).join("\n"),
    ...dataTypes.map((type) => dataType(api, type)),
    `typedef ${structure(api, api.inputs)} ${prefix}_inputs;`,
    `typedef ${structure(api, api.outputs)} ${prefix}_outputs;`,
    `typedef struct ${prefix}_context ${prefix}_context;`,
    `/* Makes a context inside the workspace, which may have any alignment and contents, and must outlive it.${
      embedWeights
        ? ""
        : "\n   So must the weights: the contents of weights.bin, which are only read, and fastest when aligned to 64 bytes."
    }
   It uses at most the given number of threads, the caller's included: 0 asks for one on each core. */
${prefix}_status ${prefix}_init(${prefix}_context **context, ${weights}
    void *workspace, size_t workspace_bytes, int threads);`.replace(/ $/m, ""),
    `/* Copies the inputs and runs the model. The outputs point into the workspace or the weights, and are valid until the
   next run, to which they may be given as inputs. The context stays usable after an error. */
${prefix}_status ${prefix}_run(${prefix}_context *context, const ${prefix}_inputs *inputs, ${prefix}_outputs *outputs);`,
    `/* Why the last run failed. The text is never freed. */
const char *${prefix}_error(const ${prefix}_context *context);`,
    `/* A size of workspace that would have been enough for all the context's successful runs so far. */
size_t ${prefix}_workspace_used(const ${prefix}_context *context);`,
    `/* Stops the context's threads. The workspace is then the caller's again. */
void ${prefix}_destroy(${prefix}_context *context);`,
    "#ifdef __cplusplus\n}\n#endif\n#endif\n",
  ];
  return parts.filter(Boolean).join("\n\n");
}
