import {
  type Argsort,
  add,
  byteWidth,
  type Expr,
  int,
  mul,
  offset,
  StatementBuilder,
  variable,
} from "@residua/ir-core";
import type { KernelCompiler } from "./compiler.js";
import { emitArgsort } from "./emit/argsort.js";
import type { Owned, View } from "./nest/nest.js";
import { allocate } from "./storage.js";

/** Loops that sort each line of `keys` into `order`, and the scratch memory that they need. */
export function sortLines(
  tensor: Argsort,
  keys: View & { address: Expr },
  order: View & { address: Expr },
  compiler: KernelCompiler,
): { code: StatementBuilder; scratch: Owned } {
  const { axis, descending, shape } = tensor;
  const { dtype } = tensor.source;
  const code = new StatementBuilder();
  const scratch = allocate("int32", [shape[axis]!, int(2)]);
  const address = (name: string) => variable(name, "address");
  const line = {
    length: variable("length"),
    keys: address("keys"),
    keyStride: variable("keyStride"),
    order: address("order"),
    orderStride: variable("orderStride"),
    scratch: address("scratch"),
  };
  const loopFrom = (dim: number, keyAt: Expr, orderAt: Expr): void => {
    if (dim === axis) loopFrom(dim + 1, keyAt, orderAt);
    else if (dim < shape.length) {
      code.for("i", shape[dim]!, (i) =>
        loopFrom(dim + 1, add(keyAt, mul(i, keys.strides[dim]!)), add(orderAt, mul(i, order.strides[dim]!))),
      );
    } else {
      const [from, to] = [offset(keys.address, mul(keyAt, byteWidth(dtype))), offset(order.address, mul(orderAt, 4))];
      const args = [shape[axis]!, from, keys.strides[axis]!, to, order.strides[axis]!, scratch.address];
      code.emit(
        compiler.call(`sort ${dtype} ${descending}`, "sort", Object.values(line), args, (kernel) =>
          emitArgsort(kernel.code, { ...line, dtype, descending }),
        ),
      );
    }
  };
  loopFrom(0, keys.offset, order.offset);
  return { code, scratch };
}
