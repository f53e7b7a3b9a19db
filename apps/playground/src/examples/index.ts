import type { Setup } from "../protocol.js";
import type { Tab } from "../state/view.js";
import convolution from "./convolution.rly?raw";
import imageFilter from "./image-filter.rly?raw";
import interpreter from "./interpreter.rly?raw";
import power from "./power.rly?raw";
import training from "./training.rly?raw";
import treeLstm from "./tree-lstm.rly?raw";

export interface Example {
  readonly title: string;
  readonly setup: Setup;
  /** The view that shows its point best. */
  readonly tab: Tab;
}

const example = (title: string, tab: Tab, program: string, args: Setup["args"] = {}): Example => ({
  title,
  tab,
  setup: { program, args, off: [], fixShapes: false },
});

export const EXAMPLES: readonly Example[] = [
  example("Power by a static exponent", "residual", power, {
    x: { type: "float32", text: "2" },
    n: { type: "int32", text: "10", constant: true },
  }),
  example("An interpreter, specialised away", "unfolding", interpreter, {
    formula: { type: "Formula", text: "Add(Times(X, Add(X, Number(3))), Tanh(Times(X, Number(0.5))))", constant: true },
    x: { type: "Tensor[(8), float32]", text: "[0, 1, 2, 3, 4, 5, 6, 7]" },
  }),
  example("Gradient of a strided convolution", "tensor", convolution),
  example("Tree-LSTM", "unfolding", treeLstm, {
    phrase: { type: "Phrase", text: "Join(Join(Word(3), Word(1)), Join(Word(4), Join(Word(1), Word(5))))" },
  }),
  example("Image filter", "graph", imageFilter, { photo: { text: "picture" }, ink: { type: "float32", text: "2" } }),
  example("Train a network live", "graph", training, {
    weights: { type: `(${Array(3).fill("Tensor[(54, 48), float32]").join(", ")})`, text: "(random, zeros, zeros)" },
    target: { text: "picture" },
    rate: { type: "float32", text: "0.01" },
  }),
];
