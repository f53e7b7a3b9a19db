// Turns scalar expressions into closures, so that the choice of what to do is made once and not once per element.
import {
  type Axis,
  binaryFunction,
  castFunction,
  type Expr,
  evaluateBitcast,
  halfFromBits,
  isFloat,
  isHalf,
  type Read,
  type Reduce,
  reductionOf,
  refuse,
  type Scalar,
  type Tensor,
  type TensorValue,
  unaryFunction,
  type Variable,
} from "@residua/ir-core";

export type Thunk<A = Scalar> = () => A;

/** Where closures find the current value of something. */
export interface Slot<A> {
  value: A;
}

/** A float sum starts a new partial sum after this many terms, so that its error stays small however long it is. */
const BLOCK = 1024;

function slotIn<K, A>(slots: Map<K, Slot<A>>, key: K, value: A): Slot<A> {
  const slot = slots.get(key) ?? { value };
  slots.set(key, slot);
  return slot;
}

export class ExpressionCompiler {
  sizes: ReadonlyMap<string, number> = new Map();
  private readonly variables = new Map<Variable, Slot<number>>();
  private readonly tensors = new Map<Tensor, Slot<TensorValue | undefined>>();

  slotOf(tensor: Tensor): Slot<TensorValue | undefined> {
    return slotIn(this.tensors, tensor, undefined);
  }

  compile(e: Expr): Thunk {
    switch (e.kind) {
      case "literal":
        return () => e.value;
      case "variable": {
        const slot = slotIn(this.variables, e, 0);
        return () => slot.value;
      }
      case "size":
        return () => this.sizes.get(e.name) ?? refuse(`the dimension ${e.name} has no value`);
      case "unary": {
        const [f, a] = [unaryFunction(e.op, e.type), this.compile(e.a)];
        return () => f(a());
      }
      case "binary": {
        const [f, a, b] = [binaryFunction(e.op, e.a.type), this.compile(e.a), this.compile(e.b)];
        return () => f(a(), b());
      }
      case "mulAdd": {
        const [times, plus] = [binaryFunction("mul", e.type), binaryFunction("add", e.type)];
        const [a, b, c] = [this.compile(e.a), this.compile(e.b), this.compile(e.c)];
        return () => plus(times(a(), b()), c());
      }
      case "select": {
        const [condition, a, b] = [this.compile(e.condition), this.compile(e.ifTrue), this.compile(e.ifFalse)];
        return () => (condition() ? a() : b());
      }
      case "cast": {
        const [f, a] = [castFunction(e.type, e.a.type), this.compile(e.a)];
        return () => f(a());
      }
      case "bitcast": {
        const a = this.compile(e.a);
        return () => evaluateBitcast(e.type, e.a.type, a());
      }
      case "read":
        return this.read(e);
      case "reduce":
        return this.reduce(e);
      default:
        throw new Error(`a tensor expression cannot hold ${e.kind}`);
    }
  }

  /** The row-major position of `indices` in the value of `tensor`. */
  position(tensor: Tensor, indices: readonly Expr[]): Thunk<number> {
    const slot = this.slotOf(tensor);
    const counters = indices.map((i) => (i.kind === "variable" ? slotIn(this.variables, i, 0) : undefined));
    const thunks = indices.map((i) => this.compile(i) as Thunk<number>);
    return () => {
      const { shape } = slot.value!;
      let position = 0;
      for (let axis = 0; axis < thunks.length; axis++) {
        const i = counters[axis]?.value ?? thunks[axis]!();
        if (!(i >= 0 && i < shape[axis]!)) throw new Error(`index ${i} is outside axis ${axis} of ${tensor.name}`);
        position = position * shape[axis]! + i;
      }
      return position;
    };
  }

  /** Runs `body` at each point of `axes`, in row-major order. */
  loop(axes: readonly Axis[], body: Thunk<void>): Thunk<void> {
    return axes.reduceRight((inner: Thunk<void>, axis) => {
      const [slot, extent] = [slotIn(this.variables, axis.variable, 0), this.compile(axis.extent)];
      return () => {
        const [outer, end] = [slot.value, extent()];
        for (slot.value = 0; slot.value < end; slot.value++) inner();
        slot.value = outer;
      };
    }, body);
  }

  private read({ tensor, indices, type }: Read): Thunk {
    const [slot, position] = [this.slotOf(tensor), this.position(tensor, indices)];
    if (isHalf(type)) return () => halfFromBits(type, slot.value!.data[position()] as number);
    return () => slot.value!.data[position()]!;
  }

  private reduce({ reducer, axes, body, type }: Reduce): Thunk {
    const { op, empty } = reductionOf(reducer, type);
    const [join, term] = [binaryFunction(op, type), this.compile(body)];
    const block = reducer === "sum" && isFloat(type) ? BLOCK : Number.POSITIVE_INFINITY;
    let [total, partial, count] = [empty, empty, 0];
    const run = this.loop(axes, () => {
      partial = join(partial, term());
      if (++count < block) return;
      total = join(total, partial);
      partial = empty;
      count = 0;
    });
    return () => {
      total = partial = empty;
      count = 0;
      run();
      return join(total, partial);
    };
  }
}
