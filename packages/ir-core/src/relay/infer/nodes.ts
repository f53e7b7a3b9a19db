// Types as inference holds them: a graph whose variables get linked, and whose inferred tensor types may widen.
import { refuse } from "../../diagnostic.js";
import { LIMITS } from "../limits.js";
import {
  dataType,
  functionType,
  refType,
  type TensorType,
  type Type,
  type TypeParameter,
  tupleType,
  UNKNOWN,
} from "../type.js";

/** A step of inference that runs again whenever a node that it waits on changes. */
export interface Task {
  readonly run: () => void;
  queued: boolean;
}

export interface VariableNode {
  readonly kind: "variable";
  link: Node | undefined;
  waiting: Task[];
}

export interface TensorNode {
  readonly kind: "tensor";
  type: TensorType;
  /** Present where the type was inferred from what flowed in, so that an extent may still become `?`. */
  readonly readers: Set<Task> | undefined;
}

export interface CompoundNode {
  readonly kind: "tuple" | "function" | "data" | "ref";
  /** That of a data type. */
  readonly name: string;
  /** A function's result comes last. */
  readonly parts: readonly Node[];
}

export type Node = VariableNode | TensorNode | CompoundNode | TypeParameter;
export type Substitution = ReadonlyMap<TypeParameter, Node>;

export const freshVariable = (): VariableNode => ({ kind: "variable", link: undefined, waiting: [] });
export const compound = (kind: CompoundNode["kind"], parts: readonly Node[], name = ""): CompoundNode => ({
  kind,
  name,
  parts,
});

export function find(node: Node): Node {
  let root = node;
  while (root.kind === "variable" && root.link) root = root.link;
  for (let step = node; step !== root && step.kind === "variable"; ) {
    const next: Node = step.link!;
    step.link = root;
    step = next;
  }
  return root;
}

/** Each unknown in `type` becomes a fresh variable. A function's own type parameters stay as they are. */
export function toNode(type: Type, substitution?: Substitution): Node {
  const all = (types: readonly Type[]) => types.map((inner) => toNode(inner, substitution));
  switch (type.kind) {
    case "unknown":
      return freshVariable();
    case "tensor":
      return { kind: "tensor", type, readers: undefined };
    case "parameter":
      return substitution?.get(type) ?? type;
    case "tuple":
      return compound("tuple", all(type.fields));
    case "data":
      return compound("data", all(type.args), type.name);
    case "ref":
      return compound("ref", all([type.content]));
    case "function":
      return compound("function", all([...type.params, type.result]));
  }
}

export function assemble({ kind, name }: CompoundNode, parts: readonly Type[]): Type {
  if (kind === "function") return functionType(parts.slice(0, -1), parts.at(-1)!);
  return kind === "tuple" ? tupleType(parts) : kind === "data" ? dataType(name, parts) : refType(parts[0]!);
}

export function checkTypeLimits(size: number, depth: number): void {
  if (depth > LIMITS.typeDepth) refuse(`this type nests more than ${LIMITS.typeDepth} deep`);
  if (size > LIMITS.typeSize) refuse(`this type has more than ${LIMITS.typeSize} parts`);
}

type Leaf = Exclude<Node, CompoundNode>;

/** Goes over `node` as a tree. Sharing can make that exponential in the program, so the limits apply. */
function foldNode<A>(node: Node, leaf: (node: Leaf) => A, join: (node: CompoundNode, parts: A[]) => A): A {
  let size = 0;
  const visit = (inner: Node, depth: number): A => {
    checkTypeLimits(++size, depth);
    const found = find(inner);
    return "parts" in found
      ? join(
          found,
          found.parts.map((part) => visit(part, depth + 1)),
        )
      : leaf(found);
  };
  return visit(node, 0);
}

export const mapLeaves = (node: Node, leaf: (node: Leaf) => Node): Node =>
  foldNode(node, leaf, ({ kind, name }, parts) => compound(kind, parts, name));

/** What is known of `node` so far. `visit` sees each leaf. */
export function currentType(node: Node, visit?: (leaf: Leaf) => void): Type {
  const typeOfLeaf = (leaf: Leaf) => {
    visit?.(leaf);
    return leaf.kind === "variable" ? UNKNOWN : leaf.kind === "tensor" ? leaf.type : leaf;
  };
  return foldNode(node, typeOfLeaf, assemble);
}
