import { add, constantOf, type Expr, int, mul, somePart, type Variable } from "@residua/ir-core";
import { times } from "./extent.js";

/** An index as the sum of a multiple of each axis, a part that is free of axes, and whatever else there is. */
export class Affine {
  readonly strides = new Map<Variable, Expr>();
  offset: Expr = int(0);
  irregular: Expr = int(0);

  /** `isVarying` marks the leaves that differ from step to step. Those that are variables in `axes` get a stride. */
  constructor(
    private readonly isVarying: (e: Expr) => boolean,
    private readonly axes?: ReadonlySet<Expr>,
  ) {}

  get isRegular(): boolean {
    return this.irregular.kind === "literal";
  }

  /** Adds `e * scale`, where `scale` is free of axes. */
  add(e: Expr, scale: Expr = int(1)): this {
    const varies = (part: Expr) => somePart(part, this.isVarying);
    if (e.kind === "variable" && (this.axes?.has(e) ?? this.isVarying(e))) {
      const stride = add(this.strides.get(e) ?? 0, scale);
      if (constantOf(stride) === 0) this.strides.delete(e);
      else this.strides.set(e, stride);
    } else if (!varies(e)) this.offset = add(this.offset, mul(e, scale));
    else if (e.kind !== "binary") this.irregular = add(this.irregular, mul(e, scale));
    else if (e.op === "add") this.add(e.a, scale).add(e.b, scale);
    else if (e.op === "sub") this.add(e.a, scale).add(e.b, times(scale, -1));
    else if (e.op === "mul" && !varies(e.b)) this.add(e.a, times(scale, e.b));
    else if (e.op === "mul" && !varies(e.a)) this.add(e.b, times(scale, e.a));
    else this.irregular = add(this.irregular, mul(e, scale));
    return this;
  }
}
