// The rules that cannot run until they know the type of an operand: operators, projections, `grad`, and the use of
// a polymorphic function whose signature is not written in full. Each gives its result at once where it can, and
// otherwise a variable that it fills in when it is woken.
import { orRefuse, refuse, type Span } from "../../diagnostic.js";
import { didYouMean } from "../../did-you-mean.js";
import type { Attributes, TypeRules } from "../module.js";
import { printType } from "../text/print-type.js";
import type { Type, TypeParameter } from "../type.js";
import {
  compound,
  currentType,
  find,
  freshVariable,
  mapLeaves,
  type Node,
  type Task,
  type TensorNode,
  toNode,
  type VariableNode,
} from "./nodes.js";
import type { Solver } from "./solver.js";

export interface Generic {
  readonly typeParams: readonly TypeParameter[];
  readonly signature: Node;
}

/** A result, or the variable that holds it up. Either way, the inferred tensor types that it was worked out from. */
type Attempt = { readonly result: Node; readonly read?: readonly TensorNode[] } | { readonly needs: VariableNode };

const holdsOnlyTensors = (type: Type): boolean =>
  type.kind === "tensor" || (type.kind === "tuple" && type.fields.every(holdsOnlyTensors));
const usedAs = (found: string, expected: string) => `this has type ${found}, but it is used as ${expected}`;

export class Deferred {
  private readonly waiting = new Map<Task, { readonly what: string; readonly span: Span | undefined }>();
  private readonly incompleteInstances: (() => void)[] = [];
  private operatorNames: Set<string> | undefined;

  constructor(
    private readonly solver: Solver,
    private readonly rules: TypeRules,
  ) {}

  private defer(what: string, span: Span | undefined, attempt: () => Attempt, first = attempt()): Node {
    if ("result" in first && !first.read?.length) return first.result;
    const result = freshVariable();
    const accept = (outcome: Attempt) => {
      if ("needs" in outcome) {
        outcome.needs.waiting.push(task);
        this.waiting.set(task, { what, span });
        return;
      }
      this.waiting.delete(task);
      for (const tensor of outcome.read ?? []) tensor.readers!.add(task);
      this.solver.flow(outcome.result, result, span, usedAs);
    };
    const task = this.solver.task(span, () => accept(attempt()));
    accept(first);
    return result;
  }

  operator(op: string, args: readonly Node[], attrs: Attributes, span: Span | undefined): Node {
    this.operatorNames ??= new Set(this.rules.operatorNames());
    if (!this.operatorNames.has(op)) refuse(`there is no operator ${op}${didYouMean(op, this.operatorNames)}`, span);
    return this.defer(`the operands of ${op}`, span, () => {
      let needs: VariableNode | undefined;
      const read: TensorNode[] = [];
      const note = (leaf: Node) => {
        if (leaf.kind === "variable") needs = leaf;
        if (leaf.kind === "tensor" && leaf.readers) read.push(leaf);
      };
      const types = args.map((arg) => currentType(arg, note));
      if (needs) return { needs };
      const other = types.find((type) => !holdsOnlyTensors(type));
      if (other) refuse(`${op} takes tensors, not a value of type ${printType(other)}`, span);
      return { result: toNode(orRefuse(this.rules.resultType(op, types, attrs), span)), read };
    });
  }

  projection(tuple: Node, index: number, span: Span | undefined): Node {
    return this.defer("this tuple", span, () => {
      const found = find(tuple);
      if (found.kind === "variable") return { needs: found };
      const field = found.kind === "tuple" ? found.parts[index] : undefined;
      return {
        result: field ?? refuse(`a value of type ${printType(currentType(found))} has no field ${index}`, span),
      };
    });
  }

  gradient(fn: Node, span: Span | undefined): Node {
    return this.defer("the function under grad", span, () => {
      const found = find(fn);
      if (found.kind === "variable") return { needs: found };
      if (found.kind !== "function")
        refuse(`grad takes a function, not a value of type ${printType(currentType(found))}`, span);
      const params = found.parts.slice(0, -1);
      return {
        result: compound("function", [...params, compound("tuple", [found.parts.at(-1)!, compound("tuple", params)])]),
      };
    });
  }

  instance({ typeParams, signature }: Generic, typeArgs: readonly Node[], span: Span | undefined): Node {
    const substitution = new Map(typeParams.map((param, i) => [param, typeArgs[i]!]));
    let needs: VariableNode | undefined;
    const substitute = () => {
      needs = undefined;
      return mapLeaves(signature, (leaf) => {
        if (leaf.kind === "variable") needs = leaf;
        return (leaf.kind === "parameter" && substitution.get(leaf)) || leaf;
      });
    };
    const first = substitute();
    if (!needs) return first;

    const result = freshVariable();
    const connect = () => this.solver.flow(substitute(), result, span, usedAs);
    const task: Task = this.solver.task(span, () => {
      substitute();
      if (needs) needs.waiting.push(task);
      else connect();
    });
    task.run();
    this.incompleteInstances.push(connect);
    return result;
  }

  /** Lets callers decide what a polymorphic signature still leaves open. Then nothing may be left waiting. */
  finish(): void {
    for (const connect of this.incompleteInstances) {
      connect();
      this.solver.settle();
    }
    for (const { what, span } of this.waiting.values())
      refuse(`cannot infer the type of ${what}; add an annotation`, span);
  }
}
