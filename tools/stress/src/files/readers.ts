// Each reader, with samples of what it reads. Whatever is done to a sample, the outcome must be a result or a refusal.
import { toBinary } from "@bufbuild/protobuf";
import { examine, parseExpr } from "@residua/arith";
import { checkModule, type Diagnostic, encodeNDArray, tensorOfElements, toBytes } from "@residua/ir-core";
import { supportedOperators } from "@residua/onnx";
import { OPERATORS, typeRules } from "@residua/ops";
import { zipSync } from "fflate";
import * as E from "fp-ts/lib/Either.js";
import { ModelProtoSchema, TensorProtoSchema } from "onnx-buf";
import { compile, inspect, ResiduaError, type Source } from "residua";
import {
  parseNotation,
  readNpy,
  readNpz,
  readParams,
  readSafetensors,
  readTensorProto,
  writeNpy,
  writeSafetensors,
} from "residua/formats";
import { Choices, seededRandom } from "../choices.js";
import { GENERATORS, type Verdict } from "../programs.js";
import { mutatedBytes, mutatedText, mutateFields } from "./mutate.js";
import { ONNX_SAMPLES } from "./onnx-samples.js";

interface Trial {
  readonly input: string | Uint8Array;
  readonly read: () => unknown;
}

const trial = <A extends Trial["input"]>(input: A, read: (input: A) => unknown): Trial => ({
  input,
  read: () => read(input),
});

/** What is accepted must be well typed. A share of it goes on to be compiled, which takes far longer. */
const readingProgram = (choices: Choices) => async (source: Source) => {
  const checked = checkModule(inspect(source).module("typed"), typeRules(OPERATORS));
  if (E.isLeft(checked)) throw new Error(`accepted, but ill typed: ${checked.left.message}`);
  if (choices.chance(0.15)) (await compile(source, { threads: 1 })).dispose();
};

const PRINTED_MODULE = `#[version = "0.0.5"]
type Tree[A] { Leaf(A), Fork(Tree[A], Tree[A]), }
extern type Handle
def @size[A](%t: Tree[A], Inline=1) -> int32 { match %t { Leaf(_) => 1, Fork(%a, %b) => { %0 = @size(%a); %0 + @size(%b) } } }
def @main(%x {virtual_device=None}: Tensor[(n, 2 * n + 1, ?), float32] /* ty=Tensor */) {
  %1 = nn.softmax(%x, axis=-1); // shared
  %2 = split(%1, indices_or_sections=[1], axis=1);
  (%2.1, %1 * -1.5e-3f, @size(Fork(Leaf(3i64), Leaf(2i64))), zeros(shape=[2, 3], dtype="uint8"))
}`;

let relaySamples: readonly string[] | undefined;

function makeRelaySamples(): string[] {
  const generated = Object.values(GENERATORS).flatMap((generate) =>
    Array.from({ length: 20 }, (_, seed) => generate(new Choices(seededRandom(seed))).source),
  );
  const constants = { w: tensorOfElements("float32", [2, 3], [1, 2, 3, 4, 5, 6]) };
  const dense = "def @main(%x: Tensor[(1, 3), float32], %w: Tensor[(2, 3), float32]) { nn.dense(%x, %w) }";
  const withMetadata = inspect(dense, { constants }).text("residual");
  return [
    ...generated.filter((source) => source.length < 1500),
    ...Array(8).fill([PRINTED_MODULE, withMetadata]).flat(),
  ];
}

const OPERATOR_NAMES = supportedOperators().map(({ name }) => name);

const EXPRESSIONS = [
  "floormod(floordiv(x * 8 + y, 4), 2) + min(x, y + 3) - max(2 * x, 7)",
  "floormod(x, 16) + floordiv(x, 16) * 16 == x && (y < 4 || !(x * y >= 12))",
  "truncdiv(select(x < y, x - y, (x + 1) * (y - 1)), n + 1) <= 100",
  "floordiv(i * n + j, n) * 3 + truncmod(i * n + j, n)",
];
const FACTS = ["0 <= x && x < 64", "0 <= j && j < n", "floormod(y, 4) == 1", "x + 2 * y <= n"];

const TENSORS = {
  weight: tensorOfElements("float32", [2, 3], [1, 2, 3, 4, 5, 6]),
  steps: tensorOfElements("int64", [], [7n]),
  mask: tensorOfElements("bool", [3, 1], [1, 0, 1]),
  half: tensorOfElements("float16", [2], [0.5, -2]),
};

function paramsFile(): Uint8Array {
  const word = (value: number | bigint) => [...new Uint8Array(BigUint64Array.of(BigInt(value)).buffer)];
  const names = Object.keys(TENSORS).map((name) => [...word(name.length), ...new TextEncoder().encode(name)]);
  const arrays = Object.values(TENSORS).map((tensor) => [...encodeNDArray(toBytes(tensor))]);
  const count = word(names.length);
  return Uint8Array.from([word(0xf7e58d4f05049cb7n), word(0), count, ...names, count, ...arrays].flat());
}

function tensorFile(choices: Choices): Trial {
  const damaged = (bytes: Uint8Array) => mutatedBytes(choices, bytes);
  const npy = () => writeNpy(choices.pick(Object.values(TENSORS)));
  const zipped = (file: Uint8Array) =>
    zipSync({ "a.npy": file, "b.npy": npy() }, { level: choices.pick([0, 6] as const), mtime: "2020-01-01" });
  const proto = () => {
    const tensor = choices.pick(choices.pick(ONNX_SAMPLES)().graph!.initializer);
    mutateFields(choices, tensor, []);
    return toBinary(TensorProtoSchema, tensor);
  };
  return choices.pick([
    () => trial(damaged(npy()), readNpy),
    () => trial(choices.chance(0.8) ? damaged(zipped(npy())) : zipped(damaged(npy())), readNpz),
    () => trial(damaged(writeSafetensors(TENSORS, { note: "a sample" })), readSafetensors),
    () => trial(damaged(paramsFile()), readParams),
    () => trial(choices.chance(0.5) ? damaged(proto()) : proto(), readTensorProto),
    () =>
      trial(
        mutatedText(choices, 'Cons(([[1.5, -2e3], [nan, 4]], true), Some({"shape": [1], "data": [7]}))'),
        parseNotation,
      ),
  ])();
}

export const READERS = {
  relay(choices: Choices): Trial {
    relaySamples ??= makeRelaySamples();
    return trial(mutatedText(choices, choices.pick(relaySamples)), readingProgram(choices));
  },
  arith(choices: Choices): Trial {
    const texts = [choices.pick(EXPRESSIONS), ...choices.several(0, 2, (part) => part.pick(FACTS))];
    const at = choices.between(0, texts.length - 1);
    const mutated = mutatedText(choices, texts[at]!);
    const [expr, ...assume] = texts.with(at, mutated) as [string];
    return trial([expr, ...assume].join("\n"), () => {
      // The prover takes far longer than the reader.
      const read: E.Either<Diagnostic, unknown> = choices.chance(0.05) ? examine({ expr, assume }) : parseExpr(mutated);
      if (E.isLeft(read)) throw new ResiduaError(read.left.message);
    });
  },
  onnx(choices: Choices): Trial {
    const model = choices.pick(ONNX_SAMPLES)();
    const isWellFormed = choices.chance(0.7);
    if (isWellFormed) mutateFields(choices, model, OPERATOR_NAMES);
    const bytes = toBinary(ModelProtoSchema, model);
    return trial(isWellFormed ? bytes : mutatedBytes(choices, bytes), readingProgram(choices));
  },
  tensors: tensorFile,
};

export type Reader = keyof typeof READERS;

const MAX_SHOWN = 2_000;

export async function tryFile(reader: Reader, seed: number): Promise<Verdict> {
  const { input, read } = READERS[reader](new Choices(seededRandom(seed)));
  try {
    await read();
    return "passed";
  } catch (error) {
    if (error instanceof ResiduaError) return "refused";
    const { message, stack } = error as Error;
    const shown = typeof input === "string" ? input : Buffer.from(input).toString("base64");
    return { kind: message.replace(/\d+/g, "N").slice(0, 60), report: `${stack}\n${shown.slice(0, MAX_SHOWN)}` };
  }
}
