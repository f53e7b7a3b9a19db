// A loop program that applies every operation to every pair of awkward values of a type, in scalars and in vectors.
import {
  type BinaryOp,
  binary,
  bitcast,
  byteWidth,
  CONSTANTS,
  cast,
  choice,
  type DType,
  type Expr,
  int,
  isFloat,
  isWide,
  type LoopProgram,
  lane,
  limitsOf,
  literal,
  load,
  mul,
  mulAdd,
  offset,
  pack,
  type Scalar,
  StatementBuilder,
  shuffle,
  splat,
  tensorOfElements,
  toBytes,
  type UnaryOp,
  unary,
  WORKSPACE,
} from "@residua/ir-core";

// biome-ignore format: a table
export const TYPES = ["bool", "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64", "float32", "float64"] as const;

// biome-ignore format: a table
const FLOATS = [0, -0, 1, -1, 0.1, 2.5, -3.5, 255.5, 2 ** 31, -(2 ** 31), 3e9, -1e19, 2e19, 1e-40, Infinity, NaN];
const COMPARISONS: readonly BinaryOp[] = ["eq", "ne", "lt", "le"];
const ARITHMETIC: readonly BinaryOp[] = ["add", "sub", "mul", "div", "min", "max"];
const DIVISIONS: readonly BinaryOp[] = ["div", "mod", "floorDiv", "floorMod"];
const LOGIC: readonly BinaryOp[] = ["and", "or", "xor"];
const PAIRS = 256;

function valuesOf(type: DType): Scalar[] {
  if (isFloat(type)) return FLOATS;
  const [least, greatest] = limitsOf(type).map(BigInt) as [bigint, bigint];
  const bits = BigInt(8 * byteWidth(type));
  const wanted = [0n, 1n, -1n, 2n, 3n, -7n, 8n, 100n, -100n, bits - 1n, bits, least, least + 1n, greatest / 2n + 1n];
  const wrapped = [...wanted, greatest - 1n, greatest].map((value) => {
    const range = greatest - least + 1n;
    return ((((value - least) % range) + range) % range) + least;
  });
  return isWide(type) ? wrapped : wrapped.map(Number);
}

function expressionsOf(type: DType, a: Expr, b: Expr): Map<string, Expr> {
  const { lanes } = a;
  const found = new Map<string, Expr>();
  const onBoth = (ops: readonly BinaryOp[]) => {
    for (const op of ops) found.set(op, binary(op, a, b));
  };
  const onOne = (ops: readonly UnaryOp[]) => {
    for (const op of ops) found.set(op, unary(op, a));
  };
  const onLiterals = (ops: readonly BinaryOp[], values: readonly Scalar[]) => {
    for (const op of ops)
      for (const value of values) found.set(`${op} ${value}`, binary(op, a, splat(literal(type, value), lanes)));
  };
  onBoth(COMPARISONS);
  if (type === "bool") {
    onBoth([...LOGIC, "min", "max"]);
    onOne(["not"]);
  } else if (isFloat(type)) {
    onBoth(ARITHMETIC);
    onOne(["neg", "abs", "sqrt", "floor", "ceil", "trunc", "nearest"]);
    onLiterals(["min", "max"], [0, NaN]);
    onLiterals(["mul"], [0.1, 1e-40, -Infinity]);
    found.set("max from 6", binary("max", splat(literal(type, 6), lanes), a));
    found.set("a product and a sum, not fused", binary("add", binary("mul", a, b), a));
    found.set("mulAdd", mulAdd(a, splat(literal(type, 2), lanes), b));
  } else {
    onBoth([...ARITHMETIC, ...DIVISIONS, ...LOGIC, "shl", "shr"]);
    onOne(["neg", "abs", "not"]);
    onLiterals(
      [...DIVISIONS, "shl", "shr"],
      valuesOf(type).filter((_, i) => (lanes === 1 ? [0, 2, 4, 6, 10, 11].includes(i) : i === 4)),
    );
  }
  const [less, differs] = [binary("lt", a, b), binary("ne", a, b)];
  found.set("select", choice(less, a, b, false));
  found.set("masks", binary("xor", unary("not", less), differs));
  found.set("mask as a number", cast(type, less));
  for (const to of TYPES) {
    const sameWidth = byteWidth(to) === byteWidth(type);
    if (lanes === 1 || sameWidth) found.set(`cast to ${to}`, cast(to, a));
    if (sameWidth && !isFloat(type) && to !== "bool" && type !== "bool") found.set(`bitcast to ${to}`, bitcast(to, a));
  }
  if (lanes === 1) return found.set("lazy select", choice(less, a, b, true));
  const each = Array.from({ length: lanes }, (_, i) => i);
  found.set(
    "shuffle",
    shuffle(
      a,
      b,
      each.map((i) => (3 * i + 1) % (2 * lanes)),
    ),
  );
  found.set("pack", pack(each.map((i) => lane(a, lanes - 1 - i))));
  return found.set("splat", splat(lane(b, 1), lanes));
}

export interface Trial {
  readonly program: LoopProgram;
  readonly constants: Uint8Array;
  /** Where each operation's results lie in the workspace. */
  readonly results: readonly {
    readonly name: string;
    readonly type: DType;
    readonly at: number;
    readonly bytes: number;
  }[];
}

export function operationsOn(type: DType, vectorBytes: number): Trial {
  const values = valuesOf(type);
  const operands = Array.from({ length: 2 * PAIRS }, (_, i) => values[i < PAIRS ? i >> 4 : i & 15]!);
  const constants = toBytes(tensorOfElements(type, [operands.length], operands)).bytes;
  const code = new StatementBuilder();
  const results: Trial["results"][number][] = [];
  const width = byteWidth(type);
  for (const lanes of width < 4 ? [1] : [1, vectorBytes / width])
    code.for("step", PAIRS / lanes, (step) => {
      const first = mul(step, lanes);
      const operand = (at: number) => code.let("operand", load(type, offset(CONSTANTS, int(at)), first, lanes));
      for (const [name, e] of expressionsOf(type, operand(0), operand(PAIRS * width))) {
        const at = results.length * PAIRS * 8;
        results.push({ name: `${name} x${lanes}`, type: e.type as DType, at, bytes: PAIRS * byteWidth(e.type) });
        code.store(offset(WORKSPACE, int(at)), first, e);
      }
    });
  const functions = [{ name: "main", params: [], results: [], body: code.statements }];
  const sizes = { constantBytes: constants.length, workspaceBytes: results.length * PAIRS * 8 };
  return { program: { functions, exports: ["main"], threads: 1, ...sizes }, constants, results };
}
