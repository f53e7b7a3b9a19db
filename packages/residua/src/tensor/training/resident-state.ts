import { type BoundCall, type Program, refillArguments, type Tensor, type Value } from "@residua/runtime";

/** Views of one program are told by their offsets, since its buffer is a new object after growth. Any other array has none. */
const isSameMemory = ({ data }: Tensor, value: Value): boolean =>
  typeof value === "object" && data.byteOffset > 0 && (value as Tensor).data.byteOffset === data.byteOffset;

/** Tensors that a program takes as its first arguments and gives anew as its first results, mostly in the same memory. */
export class ResidentState {
  /** The first call, which holds the state for good. Later ones, for inputs of other shapes, share its tensors. */
  private home: BoundCall<Value[], Value> | undefined;
  private call: BoundCall<Value[], Value> | undefined;

  constructor(
    private readonly program: Pick<Program<Value[], Value>, "bind">,
    public values: readonly Value[],
  ) {}

  /** Copies the values that are not yet among the arguments of `call`. */
  private settleIn(call: BoundCall<Value[], Value>): void {
    const args = call.args.slice(0, this.values.length) as Tensor[];
    for (const [i, value] of this.values.entries())
      if (!isSameMemory(args[i]!, value)) refillArguments([], [args[i]!], [value]);
    this.values = args;
  }

  private callFor(inputs: readonly Value[]): BoundCall<Value[], Value> {
    const old = this.call;
    if (old) this.settleIn(old);
    if (old && refillArguments([], old.args.slice(this.values.length), inputs)) return old;
    const call = this.program.bind([...this.values, ...inputs], old ? (this.values as Tensor[]) : []);
    if (old !== this.home) old?.dispose();
    this.home ??= call;
    this.call = call;
    this.values = call.args.slice(0, this.values.length);
    return call;
  }

  /** Gives the part of the result that is not the next state. */
  advance(inputs: readonly Value[]): Value[] {
    const result = this.callFor(inputs).run() as Value[];
    this.values = result.slice(0, this.values.length);
    return result.slice(this.values.length);
  }
}
