// Three kinds of model, each with arguments, in JavaScript and in C, and the interpreter's result for them.
import { type Build, type BuildOptions, build, compile, type NamedValues, type Tensor } from "residua";
import { expect } from "vitest";

export interface Model {
  readonly name: string;
  readonly source: string;
  readonly constants: NamedValues;
  /** An expression of JavaScript, which may call `wave`. */
  readonly args: string;
  /** Statements of C that fill `inputs`, and that `show` the numbers in `outputs`. */
  readonly fill: string;
  readonly show: string;
}

/** Declares `wave`, which makes a tensor, and `flatten`, which lists the numbers in a result. */
export const HELPERS = `
const wave = (phase, ...shape) => ({
  dtype: "float32",
  shape,
  data: Float32Array.from({ length: shape.reduce((a, b) => a * b) }, (_, i) => (((i + phase) * 37) % 23 - 11) / 32),
});
const flatten = (value) =>
  typeof value === "number" ? [value] : value.data ? [...value.data] : (value.fields ?? value).flatMap(flatten);
`;

export const evaluate = <A>(expression: string, value?: unknown): A =>
  new Function("value", `${HELPERS} return ${expression}`)(value);
export const wave = (phase: number, ...shape: number[]): Tensor => evaluate(`wave(${phase}, ${shape})`);

export const STATIC: Model = {
  name: "a static model",
  source: `def @main(%image: Tensor[(1, 3, 33, 33), float32], %filters: Tensor[(20, 3, 3, 3), float32],
                     %mix: Tensor[(64, 20, 1, 1), float32], %head: Tensor[(7, 64), float32]) {
    %0 = nn.relu(nn.conv2d(%image, %filters, padding=[1, 1]));
    %1 = tanh(nn.conv2d(%0, %mix));
    nn.softmax(nn.dense(mean(%1, axis=[2, 3]), %head))
  }`,
  constants: { filters: wave(1, 20, 3, 3, 3), mix: wave(2, 64, 20, 1, 1), head: wave(3, 7, 64) },
  args: "{ image: wave(0, 1, 3, 33, 33) }",
  fill: "inputs.image = wave(0, MODEL_INPUT_IMAGE_COUNT);",
  show: "show(outputs.result, MODEL_OUTPUT_RESULT_COUNT);",
};

export const SYMBOLIC: Model = {
  name: "a model with symbolic sizes",
  source: `def @main(%x: Tensor[(n, 5), float32], %bias: Tensor[(n, 1), float32], %int: float32, %w: Tensor[(9, 5), float32]) {
    %0 = sigmoid(add(nn.dense(%x, %w), %bias));
    (concatenate((%0, %0), axis=0), multiply(sum(%0), %int))
  }`,
  constants: { w: wave(1, 9, 5) },
  args: "[wave(0, 6, 5), wave(4, 6, 1), 0.5]",
  fill: `inputs.x = (model_float32_2d){wave(0, 30), {6, 5}};
    inputs.bias = (model_float32_2d){wave(4, 6), {6, 1}};
    inputs.int_input = 0.5f;`,
  show: `show(outputs.result.item0.data, outputs.result.item0.shape[0] * outputs.result.item0.shape[1]);
    show(&outputs.result.item1, 1);`,
};

export const GRADIENT: Model = {
  name: "a recursive gradient program",
  source: `def @scan(%w: Tensor[(4, 4), float32], %xs: List[Tensor[(1, 4), float32]]) -> Tensor[(1, 4), float32] {
    match (%xs) {
      Nil => zeros(shape=[1, 4], dtype="float32"),
      Cons(%x, %rest) => tanh(add(%x, nn.dense(@scan(%w, %rest), %w))),
    }
  }
  def @main(%w: Tensor[(4, 4), float32], %xs: List[Tensor[(1, 4), float32]]) {
    let %both = grad(fn (%v: Tensor[(4, 4), float32]) { sum(@scan(%v, %xs)) })(%w);
    (%both.0, %both.1.0, @map(fn (%x: Tensor[(1, 4), float32]) { negative(%x) }, %xs))
  }`,
  constants: {},
  args: "{ w: wave(0, 4, 4), xs: [1, 2, 3].map((phase) => wave(phase, 1, 4)) }",
  fill: `typedef model_list_tensor_1_4_float32_node list;
    list nodes[4] = {[3] = {.tag = MODEL_LIST_TENSOR_1_4_FLOAT32_IS_NIL}};
    for (int i = 0; i < 3; i++) nodes[i] = (list){MODEL_LIST_TENSOR_1_4_FLOAT32_IS_CONS, {{wave(i + 1, 4), &nodes[i + 1]}}};
    inputs.w = wave(0, 16);
    inputs.xs = nodes;`,
  show: `show(&outputs.result.item0, 1);
    show(outputs.result.item1, 16);
    for (const list *l = outputs.result.item2; l->tag != nodes[3].tag; l = l->as.cons.item1) show(l->as.cons.item0, 4);`,
};

export const MODELS: readonly Model[] = [STATIC, SYMBOLIC, GRADIENT];

export const filesOf = async ({ source, constants }: Model, options: BuildOptions = {}): Promise<Build["files"]> =>
  (await build(source, { constants, ...options })).files;

const references = new Map<Model, number[]>();

export async function expectResultOf(model: Model, found: readonly number[]): Promise<void> {
  if (!references.has(model)) {
    const program = await compile(model.source, { target: "interp", constants: model.constants });
    references.set(model, evaluate("flatten(value)", program.run(evaluate(model.args))));
  }
  expect(found).toEqual(references.get(model)!.map((value) => expect.closeTo(value, 4)));
}
