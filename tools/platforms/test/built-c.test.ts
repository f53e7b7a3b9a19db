import { build } from "residua";
import { describe, expect, test } from "vitest";
import { type Files, folderWith } from "./folders.js";
import { expectResultOf, filesOf, GRADIENT, MODELS, type Model, STATIC, SYMBOLIC } from "./models.js";
import { compileAndRun, EVERY_TOOLCHAIN, outputOf, TOOLCHAINS, type Toolchain } from "./toolchains.js";

const [FIRST] = TOOLCHAINS as [Toolchain];

const PRELUDE = String.raw`#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#define CHECK(condition) if (!(condition)) return fprintf(stderr, "line %d: %s\n", __LINE__, #condition), 1
void *held[64];
int count;
void *allocate(size_t bytes) { return memset(held[count++] = malloc(bytes), 0xa5, bytes); }
float *wave(int phase, int length) {
  float *data = (float *)allocate(length * sizeof *data);
  for (int i = 0; i < length; i++) data[i] = (float)((i + phase) * 37 % 23 - 11) / 32;
  return data;
}
void show(const float *data, int64_t length) {
  for (int64_t i = 0; i < length; i++) printf("%.9g ", data[i]);
}
char *contents(const char *path, size_t bytes) {
  FILE *file = fopen(path, "rb");
  char *data = (char *)allocate(bytes);
  return fread(data, bytes, 1, file) == 1 && fclose(file) == 0 ? data : NULL;
}`;

/** The workspace is misaligned, full of rubbish, and has exactly the stated size plus `spare`. */
const mainWith = (spare: number, body: string) => `#include "model.h"
${PRELUDE}
int main(void) {
  const size_t bytes = MODEL_WORKSPACE_BYTES + ${spare};
  char *weights = contents("weights.bin", MODEL_WEIGHTS_BYTES), *workspace = (char *)allocate(bytes + 1) + 1;
  model_context *context;
  model_inputs inputs;
  model_outputs outputs;
  CHECK(model_init(&context, weights, MODEL_WEIGHTS_BYTES, workspace, bytes, 2) == MODEL_OK);
  ${body}
  model_destroy(context);
}
`;

const RUN = "CHECK(model_run(context, &inputs, &outputs) == MODEL_OK);";
const numbersIn = (printed: Buffer) => String(printed).trim().split(" ").map(Number);
const run = (files: Files, main: string, toolchain = FIRST) =>
  compileAndRun(folderWith(files, [["main.c", main]]), toolchain, ["model.c", "main.c", "-lpthread"]);
const cFilesOf = (model: Model, options = {}) => filesOf(model, { target: "c", cpu: FIRST.cpu, ...options });
const cFilesOfText = async (source: string) => (await build(source, { target: "c", cpu: FIRST.cpu })).files;

describe.each(TOOLCHAINS)("$name", (toolchain) => {
  test.each(toolchain.forThreads ? [STATIC] : MODELS)("runs $name from a main", async (model) => {
    const files = await cFilesOf(model, { cpu: toolchain.cpu });
    const main = mainWith(model === STATIC ? 0 : 2 ** 20, `${model.fill}\n${RUN}\n${RUN}\n${model.show}`);
    await expectResultOf(model, numbersIn(run(files, main, toolchain)));
  });
});

test.each(MODELS)("the example of $name builds and runs", async (model) => {
  const printed = compileAndRun(folderWith(await cFilesOf(model)), FIRST, ["model.c", "example.c", "-lpthread"]);
  expect(String(printed)).toMatch(/^result.* float32\[.*\]: -?\d/);
});

test("code for wide vectors is right, and compiles in silence, without the flags for them", async () => {
  const main = mainWith(2 ** 20, `${SYMBOLIC.fill} ${RUN} ${SYMBOLIC.show}`);
  await expectResultOf(SYMBOLIC, numbersIn(run(await cFilesOf(SYMBOLIC, { cpu: "avx512" }), main)));
});

test("errors are codes, and the context outlives them", async () => {
  const body = `${SYMBOLIC.fill}
    model_context *other;
    CHECK(model_init(&other, weights, MODEL_WEIGHTS_BYTES - 1, workspace, bytes, 1) == MODEL_BAD_WEIGHTS && !other);
    CHECK(model_init(&other, weights, MODEL_WEIGHTS_BYTES, workspace, 10, 1) == MODEL_OUT_OF_MEMORY);
    CHECK(model_init(&other, weights, MODEL_WEIGHTS_BYTES, NULL, bytes, 1) == MODEL_BAD_ARGUMENT);
    weights[9] ^= 1;
    CHECK(model_init(&other, weights, MODEL_WEIGHTS_BYTES, workspace, bytes, 1) == MODEL_BAD_WEIGHTS);
    model_inputs wrong = inputs;
    wrong.bias.shape[0] = 5;
    CHECK(model_run(context, &wrong, &outputs) == MODEL_BAD_ARGUMENT);
    CHECK(strcmp(model_error(context), "input bias: expected float32[n, 1]") == 0);
    wrong.x.shape[0] = wrong.bias.shape[0] = -1;
    CHECK(model_run(context, &wrong, &outputs) == MODEL_BAD_ARGUMENT);
    wrong.x.data = wrong.bias.data = wave(0, 500000);
    for (int rows = 20000; rows <= 100000; rows += 80000) {
      wrong.x.shape[0] = wrong.bias.shape[0] = rows;
      CHECK(model_run(context, &wrong, &outputs) == MODEL_OUT_OF_MEMORY);
    }
    wrong = inputs;
    wrong.x.data = NULL;
    CHECK(model_run(context, &wrong, &outputs) == MODEL_BAD_ARGUMENT);
    ${RUN} ${SYMBOLIC.show}`;
  await expectResultOf(SYMBOLIC, numbersIn(run(await cFilesOf(SYMBOLIC), mainWith(2 ** 20, body))));
});

test("the workspace that a run used is enough for it, to the byte", async () => {
  const again = (less: number, status: string) => `model_destroy(context);
    CHECK(model_init(&context, weights, MODEL_WEIGHTS_BYTES, workspace, used - ${less}, 1) == MODEL_OK);
    CHECK(model_run(context, &inputs, &outputs) == ${status});`;
  const body = `${GRADIENT.fill} ${RUN}
    const size_t used = model_workspace_used(context);
    ${again(1, "MODEL_OUT_OF_MEMORY")} ${again(0, "MODEL_OK")} ${GRADIENT.show}`;
  await expectResultOf(GRADIENT, numbersIn(run(await cFilesOf(GRADIENT), mainWith(2 ** 22, body))));
});

test("a failed match, a wrong tag and a cycle are errors, and a long list is none", async () => {
  const files = await cFilesOfText("def @main(%xs: List[int32]) { match? (%xs) { Cons(_, %rest) => %rest } }");
  const body = `enum { LENGTH = 200000 };
    model_list_int32_node *nodes = allocate(LENGTH * sizeof *nodes), *last = &nodes[LENGTH - 1];
    for (int i = 0; i < LENGTH; i++) nodes[i] = (model_list_int32_node){MODEL_LIST_INT32_IS_CONS, {{i, &nodes[(i + 1) % LENGTH]}}};
    inputs.xs = last;
    CHECK(model_run(context, &inputs, &outputs) == MODEL_OUT_OF_MEMORY);
    last->tag = 2;
    CHECK(model_run(context, &inputs, &outputs) == MODEL_BAD_ARGUMENT);
    last->tag = MODEL_LIST_INT32_IS_NIL;
    CHECK(model_run(context, &inputs, &outputs) == MODEL_FAILED);
    puts(model_error(context));
    inputs.xs = nodes;
    for (int i = 1; i < 6; i++, inputs.xs = outputs.result) {
      ${RUN}
      CHECK(outputs.result->as.cons.item0 == i);
    }`;
  expect(String(run(files, mainWith(2 ** 25, body)))).toMatch(/^line 1, column \d+: .*match/);
});

test("outputs can come back as inputs, within the stated workspace", async () => {
  const type = "Tensor[(40), float32]";
  const files = await cFilesOfText(`def @main(%a: ${type}, %b: ${type}) { (add(%a, %b), %a) }`);
  const body = `inputs.a = inputs.b = wave(1, 40);
    for (int i = 0; i < 6; i++, inputs = (model_inputs){outputs.result.item0, outputs.result.item1}) ${RUN}
    show(outputs.result.item0, 1);`;
  expect(numbersIn(run(files, mainWith(0, body)))).toEqual([(21 * 3) / 32]);
});

test("two models link into one program, with no threads, no allocation and no weights file", async () => {
  const options = { threads: 1, embedWeights: true };
  const under = async (prefix: string, model: Model) =>
    [...(await cFilesOf(model, { ...options, prefix }))].map(([name, bytes]) => [`${prefix}/${name}`, bytes] as const);
  const main = `#include "residua/model.h"
    #include "Rnn/model.h"
    ${PRELUDE}
    static char first[RESIDUA_WORKSPACE_BYTES], second[RNN_WORKSPACE_BYTES];
    int main(void) {
      residua_context *classifier;
      Rnn_context *rnn;
      residua_inputs inputs = {wave(0, RESIDUA_INPUT_IMAGE_COUNT)};
      residua_outputs outputs;
      CHECK(residua_init(&classifier, first, sizeof first, 0) == RESIDUA_OK && Rnn_init(&rnn, second, sizeof second, 0) == RNN_OK);
      CHECK(residua_run(classifier, &inputs, &outputs) == RESIDUA_OK);
      show(outputs.result, RESIDUA_OUTPUT_RESULT_COUNT);
    }`;
  const folder = folderWith(await under("residua", STATIC), await under("Rnn", GRADIENT), [["main.c", main]]);
  for (const name of ["residua", "Rnn"]) outputOf(folder, ["cc", "-O1", "-c", `${name}/model.c`, "-o", `${name}.o`]);
  expect(String(outputOf(folder, ["nm", "-u", "residua.o", "Rnn.o"]))).not.toMatch(/alloc|pthread/);
  // The header must serve C++ too.
  const compiler = EVERY_TOOLCHAIN ? ["g++", "-x", "c++"] : ["cc"];
  outputOf(folder, [...compiler, "-Wall", "-Wextra", "-Werror", "main.c", "-x", "none", "residua.o", "Rnn.o", "-lm"]);
  await expectResultOf(STATIC, numbersIn(outputOf(folder, ["./a.out"])));
});
