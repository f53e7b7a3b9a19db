import { type FunctionType, variable } from "@residua/ir-core";
import type { ClosureCode, Instruction, Procedure } from "../flow.js";
import { tagOf } from "../records.js";
import { slotsOf } from "../types.js";

/**
 * Defunctionalisation. A call of an unknown function goes to the dispatcher of its type, which picks by the record's
 * tag among the closures of that type that are ever stored. Translate dispatchers last, when all of those are known.
 */
export class Dispatchers {
  private readonly procedures = new Map<string, Procedure>();
  private readonly members = new Map<string, ClosureCode[]>();
  private readonly tags = new Map<Procedure, number>();

  tagOf(code: ClosureCode): number {
    const members = this.members.get(code.key) ?? [];
    this.members.set(code.key, members);
    if (!this.tags.has(code.procedure)) this.tags.set(code.procedure, members.push(code) - 1);
    return this.tags.get(code.procedure)!;
  }

  /** It takes the closure's record, and then the arguments. */
  procedureFor(key: string, type: FunctionType): Procedure {
    const known = this.procedures.get(key);
    if (known) return known;
    const resultTypes = slotsOf(type.result);
    const translate = () => {
      const record = variable("closure", "address");
      const args = type.params.flatMap(slotsOf).map((slot) => variable("argument", slot));
      const arms = (this.members.get(key) ?? []).map(({ procedure, captures }): Instruction[] => {
        const captured = captures.map((slot) => variable("captured", slot));
        const results = resultTypes.map((slot) => variable("result", slot));
        return [
          { kind: "unpack", record, results: captured },
          { kind: "call", callee: procedure, args: [...captured, ...args], results },
          { kind: "return", values: results },
        ];
      });
      const body: Instruction[] = [{ kind: "branch", selector: tagOf(record), arms, results: [] }];
      return { params: [record, ...args], body };
    };
    const procedure = { name: `dispatch_${this.procedures.size}`, results: resultTypes, translate, isLate: true };
    this.procedures.set(key, procedure);
    return procedure;
  }
}
