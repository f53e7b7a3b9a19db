import { byteWidth, isFloat, Names } from "@residua/ir-core";
import type { TensorSignature } from "@residua/runtime";
import { endingConstructors } from "../../formats/endings.js";
import { identifier, showTensor } from "../text.js";
import { type CInterface, hasFixedShape, type Leaf, leavesIn } from "./interface.js";
import { isStatic, type Plan } from "./plan.js";
import { elementType, quoted } from "./spelling.js";

/** The statements that make up inputs, and the macros for the sizes in them. */
function madeUpInputs({ api, description }: Pick<Plan, "api" | "description">): {
  sizes: string[];
  statements: string[];
} {
  const [names, macros] = [new Names(), new Map<string, string>()];
  const endings = endingConstructors(description.signature.dataTypes);
  const [sizes, statements]: [string[], string[]] = [[], []];
  const declared = new Set<number>();

  function extentsOf({ shape }: TensorSignature): (number | string)[] {
    return shape.map((extent, axis) => {
      if (typeof extent === "number") return extent;
      const name = extent ?? `any ${axis}`;
      if (!macros.has(name)) {
        const macro = names.fresh(`EXTENT_${identifier(name, "n").toUpperCase()}`);
        macros.set(name, macro);
        sizes.push(`#ifndef ${macro}\n#define ${macro} ${axis === 0 ? 1 : 32}\n#endif\n`);
      }
      return macros.get(name)!;
    });
  }

  function fillData(index: number): string {
    const ctor = api.dataTypes[index]!.constructors[endings.get(index) ?? -1];
    if (ctor && !declared.has(index)) {
      declared.add(index);
      statements.push(`${api.dataTypes[index]!.name} node${index} = {.tag = ${ctor.tag}};`);
      for (const leaf of leavesIn(ctor.members, `node${index}.as.${ctor.name}.`)) fill(leaf);
    }
    return ctor ? `&node${index}` : "NULL";
  }

  function fill({ name, type }: Leaf): void {
    if (type.kind === "data") statements.push(`${name} = ${fillData(type.index)};`);
    else if (type.shape.length === 0) statements.push(`${name} = ${type.dtype === "bool" ? "false" : 1};`);
    else {
      const extents = extentsOf(type);
      const count = `(size_t)${extents.join(" * ")}`;
      const data = type.dtype === "float32" ? `ramp(${count})` : `zeros(${count} * ${byteWidth(type.dtype)})`;
      statements.push(`${name}${hasFixedShape(type) ? "" : ".data"} = ${data};`);
      if (!hasFixedShape(type))
        statements.push(...extents.map((extent, axis) => `${name}.shape[${axis}] = ${extent};`));
    }
  }

  for (const leaf of leavesIn(api.inputs, "inputs.")) fill(leaf);
  return { sizes, statements };
}

function printOutput({ counts }: CInterface, { name, label, type }: Leaf): string {
  if (type.kind === "data") return `printf("%s: constructor %d\\n", ${quoted(`${label} ${type.name}`)}, ${name}->tag);`;
  const [fixed, axes] = [hasFixedShape(type), type.shape.map((_, axis) => `${name}.shape[${axis}]`)];
  const data = type.shape.length === 0 ? `&${name}` : fixed ? name : `${name}.data`;
  const count = type.shape.length === 0 ? "1" : fixed ? counts.get(name)!.macro : axes.join(" * ");
  const element = elementType(type.dtype);
  const [format, shown] = isFloat(type.dtype) && element !== "uint16_t" ? ["%g", "double"] : ["%lld", "long long"];
  return `PRINT(${quoted(`${label} ${showTensor(type)}`)}, ${data}, ${count}, "${format}", ${shown});`;
}

const HELPERS = `#define PRINT(name, data, count, format, type) do { \\
    const int64_t elements = count; \\
    printf("%s:", name); \\
    for (int64_t i = 0; i < elements && i < 8; i++) printf(" " format, (type)(data)[i]); \\
    puts(elements > 8 ? " ..." : ""); \\
  } while (0)

static void fail(const char *what, const char *why) {
  fprintf(stderr, "%s: %s\\n", what, why);
  exit(1);
}

/* Blocks are chained through their first word, so that they can be freed together. */
static void *blocks;

static void *zeros(size_t bytes) {
  void **block = calloc(bytes + 128, 1);
  if (!block) fail("calloc", "out of memory");
  *block = blocks;
  blocks = block;
  return (char *)block + 64 + -(uintptr_t)block % 64;
}

static void free_blocks(void) {
  for (void *next; blocks; blocks = next) {
    next = *(void **)blocks;
    free(blocks);
  }
}`;

const RAMP = `static float *ramp(size_t count) {
  float *data = zeros(count * sizeof *data);
  for (size_t i = 0; i < count; i++) data[i] = (float)(i % 17) / 16;
  return data;
}`;

export function example({ api, description, embedWeights }: Plan): string {
  const { prefix, upper } = api;
  const { sizes, statements } = madeUpInputs({ api, description });
  const indented = (lines: readonly string[]) => lines.map((line) => `  ${line}\n`).join("");
  const readWeights = `  const char *path = argc > 1 ? argv[1] : "weights.bin";
  FILE *file = fopen(path, "rb");
  if (!file) fail(path, "it cannot be opened");
  void *weights = zeros(${upper}_WEIGHTS_BYTES + 1);
  size_t weights_bytes = fread(weights, 1, ${upper}_WEIGHTS_BYTES + 1, file);
  fclose(file);

`;
  const extra = isStatic(description) ? ";" : " + ((size_t)512 << 20); /* What is not touched costs nothing. */";
  const main = `int main(${embedWeights ? "void" : "int argc, char **argv"}) {
${embedWeights ? "" : readWeights}  const size_t workspace_bytes = ${upper}_WORKSPACE_BYTES${extra}
  ${prefix}_context *context;
  if (${prefix}_init(&context, ${embedWeights ? "" : "weights, weights_bytes, "}zeros(workspace_bytes), workspace_bytes, 0) != ${upper}_OK)
    fail(${embedWeights ? `"${prefix}_init", "it failed"` : 'path, "it is truncated, or belongs to another model"'});

  ${prefix}_inputs inputs;
  memset(&inputs, 0, sizeof inputs);
${indented(statements)}
  ${prefix}_outputs outputs;
  if (${prefix}_run(context, &inputs, &outputs) != ${upper}_OK) fail("${prefix}_run", ${prefix}_error(context));
${indented(leavesIn(api.outputs, "outputs.").map((leaf) => printOutput(api, leaf)))}
  ${prefix}_destroy(context);
  free_blocks();
  return 0;
}
`;
  const opening = `/* Built by Residua. It runs the model once on made-up inputs, and prints the start of each output. */
#include "model.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>`;
  const ramp = statements.some((line) => line.includes("= ramp(")) ? RAMP : "";
  return [opening, sizes.join("").trim(), HELPERS, ramp, main].filter(Boolean).join("\n\n");
}
