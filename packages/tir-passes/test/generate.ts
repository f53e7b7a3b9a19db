import {
  add,
  and,
  binary,
  cast,
  type DType,
  type Expr,
  floorDiv,
  floorMod,
  guarded,
  int,
  type Label,
  type LoopFunction,
  literal,
  load,
  lt,
  max,
  min,
  mul,
  not,
  offset,
  or,
  type StatementBuilder,
  select,
  sub,
  unary,
  type Variable,
} from "@residua/ir-core";
import { kernel, type Params } from "./run.js";

const TYPES = [
  "float32",
  "float32",
  "float32",
  "int32",
  "int32",
  "float64",
  "int64",
  "uint8",
  "int8",
  "int16",
] as const;

/** Writes random loop nests, with every construct that a pass must handle or leave alone. */
class Generator {
  private scope: Expr[] = [];
  private mutables: Variable[] = [];
  private labels: Label[] = [];
  /** The counter of the vector loop that is being written. Its steps store to different places, which none reads. */
  private lane: Expr | undefined;

  constructor(
    private state: number,
    private readonly b: StatementBuilder,
    private readonly p: Params,
  ) {}

  private below(count: number): number {
    this.state = (Math.imul(this.state, 1664525) + 1013904223) >>> 0;
    return (this.state >>> 12) % count;
  }

  private oneOf<A>(options: readonly A[]): A {
    return options[this.below(options.length)]!;
  }

  private either<A>(...options: readonly (() => A)[]): A {
    return this.oneOf(options)();
  }

  private known(type: Expr["type"], otherwise: Expr): Expr {
    return this.oneOf([otherwise, ...this.scope.filter((e) => e.type === type).slice(-4)]);
  }

  private affine(): Expr {
    const term = () =>
      mul(this.known("index", this.oneOf([this.p.n, this.p.m])), this.oneOf([1, 1, 1, 2, -1, 4, -2, 3]));
    const sum = this.either(term, () => add(term(), term()));
    return add(this.lane && this.below(2) ? add(sum, this.lane) : sum, this.below(7) - 2);
  }

  private index(depth = 1): Expr {
    if (depth === 0 || this.below(3) > 0) return this.affine();
    return this.either(
      () => this.oneOf([floorDiv, floorMod])(this.affine(), this.oneOf([2, 3, 4, 8])),
      () => max(min(this.affine(), 6), 0),
      () => select(this.condition(0), this.affine(), this.affine()),
      () => floorMod(cast("index", this.value("int32", 0)), 5),
    );
  }

  private condition(depth: number): Expr {
    const test = () =>
      binary(this.oneOf(["lt", "le", "lt", "le", "eq", "ne"] as const), this.index(depth), int(this.below(12)));
    const inner = () => this.condition(depth - 1);
    if (depth === 0) return this.either(test, test, () => this.known("bool", lt(0, this.affine())));
    const type = this.oneOf(TYPES);
    return this.either(
      test,
      () => and(inner(), inner()),
      () => or(inner(), inner()),
      () => not(inner()),
      () => lt(this.value(type, depth - 1), this.value(type, 0)),
      () => load("bool", this.p.flags, this.subscript()),
      () => select(inner(), inner(), inner()),
    );
  }

  /** Stays near its buffer, however large the variables grow. */
  private subscript(): Expr {
    return add(this.index(), 60);
  }

  private value(type: DType, depth: number): Expr {
    const { x, y, ints, doubles, longs, bytes } = this.p;
    const buffer =
      { float32: this.oneOf([x, y]), int32: ints, float64: doubles, int64: longs }[type as string] ?? bytes;
    const element = () => load(type, this.below(5) ? buffer : offset(buffer, mul(this.affine(), 8)), this.subscript());
    if (depth === 0) return this.either(element, () => this.known(type, literal(type, this.below(4))));
    const inner = () => this.value(type, depth - 1);
    return this.either(
      element,
      () => binary(this.oneOf(["add", "sub", "min", "max"] as const), inner(), inner()),
      () =>
        type.startsWith("float")
          ? unary("abs", inner())
          : binary(this.oneOf(["div", "shr", "mul", "xor"] as const), inner(), inner()),
      () => guarded(this.condition(depth - 1), inner(), inner()),
      () => guarded(and(lt(0, this.affine()), lt(this.affine(), 12)), element(), inner()),
      () => select(this.condition(depth - 1), inner(), inner()),
      () =>
        cast(
          type,
          this.either(
            () => this.value(this.oneOf(TYPES), depth - 1),
            () => this.affine(),
            () => this.condition(0),
          ),
        ),
    );
  }

  private nested(depth: number, ...declared: Expr[]): void {
    const [scope, mutables] = [this.scope, this.mutables];
    this.scope = [...scope, ...declared];
    this.mutables = [...mutables];
    for (let count = 1 + this.below(3); count > 0; count--) this.statement(depth);
    this.store();
    [this.scope, this.mutables] = [scope, mutables];
  }

  private store(): void {
    if (this.lane) {
      const place = add(this.lane, 16 * this.below(4));
      const type = this.oneOf(["float32", "float32", "int32", "float64", "uint8", "int16", "bool"] as const);
      const value = type === "bool" ? this.condition(1) : this.value(type, 2);
      // Each type, and each stride, has a part of the buffer to itself.
      const part = { float32: 0, int32: 256, float64: 512, uint8: 1024, bool: 1100, int16: 1200 }[type];
      if (this.below(4) === 0 && type === "float32") this.b.store(this.p.out, sub(-1, mul(place, 2)), value);
      else this.b.store(offset(this.p.out, int(part)), place, value);
    } else this.b.store(this.oneOf([this.p.out, this.p.x]), this.subscript(), this.value("float32", 2));
  }

  private vectorLoop(depth: number): void {
    const [mutables, labels, scope] = [this.mutables, this.labels, this.scope];
    const total = mutables.find((v) => v.type === "float32" || v.type === "int32");
    const op = this.oneOf(["add", "max"] as const);
    [this.mutables, this.labels, this.scope] = [[], [], scope.filter((e) => e !== total)];
    const steps = (lane: Expr) => {
      this.lane = lane;
      this.nested(depth, lane);
      if (total) this.b.assign(total, binary(op, total, this.value(total.type as DType, 1)));
      this.lane = undefined;
    };
    this.b.for("lane", this.oneOf([2, 4, 4, 4, 8, 16]), steps, "vector");
    [this.mutables, this.labels, this.scope] = [mutables, labels, scope];
  }

  statement(depth: number): void {
    const { b } = this;
    const anyValue = () =>
      this.either(
        () => this.value(this.oneOf(TYPES), 2),
        () => this.condition(1),
      );
    const leaves = [
      () => this.scope.push(b.let("v", anyValue())),
      () => {
        const [first, count] = [this.subscript(), this.oneOf([3, 4, 8, 16])];
        for (let i = 0; i < count; i++) this.scope.push(b.let("next", load("float32", this.p.y, add(first, i))));
      },
      () => this.scope.push(b.let("k", max(min(this.index(), 9), -3))),
      () => this.scope.push(b.let("k", add(this.lane ?? this.p.m, this.below(3)))),
      () => {
        const declared = b.mutable(
          "acc",
          this.either(anyValue, () => int(1)),
        );
        this.scope.push(declared);
        this.mutables.push(declared);
      },
      () => {
        const target = this.mutables.at(-1 - this.below(2));
        if (target?.type === "index") b.assign(target, floorMod(add(target, this.affine()), 7));
        else if (target?.type === "bool") b.assign(target, or(target, this.condition(1)));
        else if (target) b.assign(target, binary("max", target, this.value(target.type as DType, 1)));
      },
      () => {
        const label = this.labels.at(-1);
        if (label) b.if(this.condition(1), () => b.emit({ kind: "break", label }));
      },
    ];
    const inner = (...declared: Expr[]) => this.nested(depth - 1, ...declared);
    const serial = () =>
      b.range("i", this.below(2), this.oneOf([int(7), int(10), this.p.n, min(this.affine(), 4)]), inner);
    const vector = () => (this.lane ? serial() : this.vectorLoop(depth - 1));
    const branches = [
      serial,
      serial,
      vector,
      vector,
      () => b.for("u", 2 + this.below(2), inner, "unrolled"),
      () => b.if(this.condition(1), inner, this.below(2) ? inner : undefined),
      () => {
        const label = { name: "region" };
        this.labels.push(label);
        b.emit({ kind: "block", label, body: b.collect(inner) });
        this.labels.pop();
      },
    ];
    this.either<unknown>(...(depth > 0 && this.below(3) < depth ? branches : leaves));
  }
}

export function randomKernel(seed: number): LoopFunction {
  return kernel((b, params) => new Generator(Math.imul(seed, 0x9e3779b1) >>> 0, b, params).statement(3));
}
