import {
  type Atom,
  type Attributes,
  type Binding,
  isFloat,
  orRefuse,
  type Term,
  type TypeRules,
} from "@residua/ir-core";
import { type OperatorTable, typeRules } from "@residua/ops";
import {
  AdjointOperator,
  type AdjointPlan,
  type PlannedOperand,
  tensorLeaves,
  withAdjoints,
} from "../adjoint/operator.js";
import { type Emitter, typesOf } from "../program/emitter.js";
import type { Adjoint } from "./adjoint-values.js";

type OperatorTerm = Extract<Term, { kind: "op" }>;

/** One call of an operator, as the backward pass meets it. */
export interface OperatorCall {
  readonly binding: Binding;
  readonly adjoint: Adjoint;
  readonly masked: boolean;
  /** Asks for a value of the forward pass. */
  readonly primal: (atom: Atom) => Atom;
}

/** The adjoints of some leaves of one operand, which are not yet written. */
export interface PlannedAdjoint {
  readonly plan: AdjointPlan;
  /** Emits what is needed to fetch the operands of the `adjoint` call, which may add to a `total`. */
  readonly operands: (out: Emitter, total?: Atom) => Atom[];
}

const isFloatLeaf = ({ type }: ReturnType<typeof tensorLeaves>[number]) => isFloat(type.dtype);

/** Writes calls of operators in the backward pass. */
export class OperatorAdjoints {
  private readonly adjoint: AdjointOperator;
  private readonly rules: TypeRules;

  constructor(operators: OperatorTable) {
    const table = operators.lookup("adjoint") instanceof AdjointOperator ? operators : withAdjoints(operators);
    this.adjoint = table.lookup("adjoint") as AdjointOperator;
    this.rules = typeRules(table);
  }

  bind(out: Emitter, op: string, args: readonly Atom[], attrs: Attributes = {}): Atom {
    return out.op(op, args, attrs, orRefuse(this.rules.resultType(op, typesOf(args), attrs), out.span));
  }

  /** Plans the adjoints of the given `leaves` of operand `operand`. Several come as a tuple. */
  plan(call: OperatorCall, operand: number, leaves: readonly number[]): PlannedAdjoint {
    const { binding, adjoint, masked, primal } = call;
    const { op, args, attrs } = binding.term as OperatorTerm;
    const slotsOf = (atom: Atom, owner: number) => tensorLeaves(atom.type).map((leaf) => ({ ...leaf, atom, owner }));
    const [operands, results] = [args.flatMap(slotsOf), slotsOf(binding.local, 0)];
    const own = operands.flatMap((slot, i) => (slot.owner === operand && isFloatLeaf(slot) ? [i] : []));
    const floatResults = results.flatMap((slot, i) => (isFloatLeaf(slot) ? [i] : []));
    const seeds = results.length === 1 ? undefined : floatResults.filter((_, leaf) => adjoint[leaf]);
    const wrt = leaves.map((leaf) => own[leaf]!);
    const plan = orRefuse(this.adjoint.plan({ of: op, attrs, wrt, seeds, masked }, typesOf(args)), binding.span);
    const seedAt = new Map(floatResults.map((result, leaf) => [result, adjoint[leaf]!]));
    // A buffer that a loop updates in place must not go on the tape for the sake of its extents.
    const sameShape = ({ position, isRead, likeSeed }: PlannedOperand, total: Atom | undefined) =>
      isRead ? undefined : likeSeed !== undefined ? seedAt.get(likeSeed) : position === wrt[0] ? total : undefined;
    return {
      plan,
      operands(out, total) {
        const fetch = ({ atom, path }: (typeof operands)[number]) => out.follow(primal(atom), path);
        return [
          ...plan.operands.map((each) => sameShape(each, total) ?? fetch(operands[each.position]!)),
          ...plan.results.map((i) => fetch(results[i]!)),
          ...plan.seeds.map((i) => seedAt.get(i)!),
          ...(total ? [total] : []),
        ];
      },
    };
  }
}
