import { byteWidth, limitsOf, type ValueType } from "@residua/ir-core";
import { floatLiteral, printLiteral } from "../literals.js";
import { tagOf, type Unit } from "../unit.js";
import { eachLane, elementOf, maskOf } from "./vectors.js";

/** Floats to integers, which C leaves undefined outside the range. */
export function saturation(unit: Unit, to: ValueType, from: ValueType): string {
  return unit.helper(`${tagOf(to)}_of_${tagOf(from)}`, to, [from], () => {
    const limits = limitsOf(to.type);
    const [least, greatest] = limits.map((value) => printLiteral({ type: to.type, value }));
    // Both are zero or a power of two, so they are exact.
    const [low, high] = [limits[0], BigInt(limits[1]) + 1n].map((value) => floatLiteral(from.type, Number(value)));
    const type = unit.type(to);
    if (to.lanes === 1) return `return a >= ${high} ? ${greatest} : a > ${low} ? (${type})a : a == a ? ${least} : 0;`;
    if (byteWidth(to.type) !== byteWidth(from.type)) {
      const scalar = saturation(unit, elementOf(to), elementOf(from));
      return `${type} r = {0};\n${eachLane(to.lanes, `${scalar}(a[i])`)}\nreturn r;`;
    }
    const bits = unit.type(maskOf(from));
    return [
      `${type} above = (${type})(a >= ${high}), below = (${type})(a <= ${low});`,
      `${bits} inside = (${bits})(a > ${low}) & (${bits})(a < ${high});`,
      `${type} r = __builtin_convertvector((${unit.type(from)})(inside & (${bits})a), ${type});`,
      `return r | (above & ${greatest}) | (below & ${least});`,
    ].join("\n");
  });
}

export function reinterpretation(unit: Unit, to: ValueType, from: ValueType): string {
  return unit.helper(
    `${tagOf(to)}_bits_of_${tagOf(from)}`,
    to,
    [from],
    () => `union { ${unit.type(from)} from; ${unit.type(to)} to; } bits = {a};\nreturn bits.to;`,
  );
}
