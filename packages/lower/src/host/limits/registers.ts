import { type Expr, type ScalarType, type StatementBuilder, type Variable, variable } from "@residua/ir-core";
import { typesOf, zeroOf } from "../records.js";

/** Variables that several signatures share: the nth value of a type always takes the nth register of that type. */
export class Registers {
  /** For a single signature, they are in its order. */
  readonly all: Variable[] = [];
  private readonly byType = new Map<ScalarType, Variable[]>();

  constructor(
    private readonly name: string,
    signatures: readonly (readonly ScalarType[])[],
  ) {
    for (const types of signatures) this.assign(types);
  }

  assign(types: readonly ScalarType[]): Variable[] {
    const taken = new Map<ScalarType, number>();
    return types.map((type) => {
      const registers = this.byType.get(type) ?? [];
      const place = taken.get(type) ?? 0;
      if (place === registers.length) {
        registers.push(variable(`${this.name}${this.all.length}`, type));
        this.all.push(registers[place]!);
      }
      this.byType.set(type, registers);
      taken.set(type, place + 1);
      return registers[place]!;
    });
  }

  /** No value may mention a register. */
  set(code: StatementBuilder, values: readonly Expr[]): void {
    for (const [i, register] of this.assign(typesOf(values)).entries()) code.assign(register, values[i]!);
  }

  /** A value for every register, with zeros in those that `values` leave empty. */
  spread(values: readonly Expr[]): Expr[] {
    const given = new Map(this.assign(typesOf(values)).map((register, i) => [register, values[i]!]));
    return this.all.map((register) => given.get(register) ?? zeroOf(register.type));
  }
}
