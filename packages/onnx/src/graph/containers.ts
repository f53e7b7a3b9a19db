// Operations on sequences and optionals. Those whose members are known only at run time call a small Relay library.
import {
  type Atom,
  type FunctionType,
  functionType,
  globalAtom,
  inferTypes,
  type Module,
  orRefuse,
  parseModule,
  refuse,
  substituteTypes,
  typeOfFunc,
} from "@residua/ir-core";
import { OPERATORS, typeRules } from "@residua/ops";
import type { Graph } from "./graph.js";
import {
  atomOfItem,
  type Container,
  type Form,
  formOf,
  type Item,
  itemOfAtom,
  joinForms,
  type Members,
  type TensorForm,
  typeOfForm,
} from "./items.js";
import { constantScalar } from "./known.js";
import { VARYING } from "./origin.js";
import type { Value } from "./value.js";

const SOURCE = `
def @sequence_length[A](%xs: List[A]) -> int32 { @length(%xs) }
def @sequence_reverse[A](%xs: List[A]) -> List[A] { @rev(%xs) }
def @sequence_at[A](%xs: List[A], %depth: int32) -> A { @nth(%xs, %depth) }
def @sequence_insert[A](%xs: List[A], %depth: int32, %x: A) -> List[A] {
  if (%depth == 0) { Cons(%x, %xs) } else { Cons(@hd(%xs), @sequence_insert(@tl(%xs), %depth - 1, %x)) }
}
def @sequence_erase[A](%xs: List[A], %depth: int32) -> List[A] {
  if (%depth == 0) { @tl(%xs) } else { Cons(@hd(%xs), @sequence_erase(@tl(%xs), %depth - 1)) }
}
def @optional_is_present[A](%o: Option[A]) -> bool { match (%o) { Some(_) => True, None => False } }
def @optional_content[A](%o: Option[A]) -> A { match? (%o) { Some(%x) => %x } }
`;

type Helper = `sequence_${"length" | "reverse" | "at" | "insert" | "erase"}` | `optional_${"is_present" | "content"}`;

let library: Module | undefined;

export function containerLibrary(): Module {
  library ??= orRefuse(inferTypes(orRefuse(parseModule(SOURCE)), typeRules(OPERATORS)));
  return library;
}

type Holder = Members | Container;

/** Calls a function of the library on `holder`, whose members have the form `content`. */
function callOn(graph: Graph, helper: Helper, holder: Holder, content: Form, args: Atom[] = []): Atom {
  const atom = atomOfItem(graph, holder, { kind: holder.kind, content });
  graph.usesContainers = true;
  const [generic, typeArgs] = [typeOfFunc(containerLibrary().functions.get(helper)!), [typeOfForm(content)]];
  const type = substituteTypes(
    functionType(generic.params, generic.result),
    generic.typeParams,
    typeArgs,
  ) as FunctionType;
  const callee = graph.bind({ kind: "instantiate", generic: globalAtom(helper, generic), typeArgs }, type);
  return graph.bind({ kind: "call", callee, args: [atom, ...args] }, type.result);
}

const contentForm = (holder: Holder): Form =>
  (formOf(holder) as Exclude<Form, TensorForm>).content ?? refuse(`the ${holder.kind} is empty`);

/** The known members of a sequence, and the place among them that has `depth` of them after it, where both are known. */
function knownPlace(sequence: Holder, depth: Value): { members: readonly Item[]; end: number } | undefined {
  const known = constantScalar(depth);
  return "members" in sequence && known !== undefined
    ? { members: sequence.members, end: sequence.members.length - known }
    : undefined;
}

export function lengthOf(graph: Graph, sequence: Holder): Value {
  if ("members" in sequence) return graph.scalar("int32", sequence.members.length);
  return graph.valueOf(callOn(graph, "sequence_length", sequence, sequence.content), "int32", [], VARYING);
}

export function reversed(graph: Graph, sequence: Holder): Holder {
  if ("members" in sequence) return { ...sequence, members: sequence.members.toReversed() };
  return { ...sequence, atom: callOn(graph, "sequence_reverse", sequence, sequence.content) };
}

/** The member that has `depth` others after it. */
export function memberAt(graph: Graph, sequence: Holder, depth: Value = graph.scalar("int32", 0)): Item {
  const known = knownPlace(sequence, depth);
  if (known) return known.members[known.end - 1] ?? refuse("the sequence is empty");
  const content = contentForm(sequence);
  return itemOfAtom(graph, callOn(graph, "sequence_at", sequence, content, [graph.atomOf(depth)]), content);
}

export function withoutMember(graph: Graph, sequence: Holder, depth: Value = graph.scalar("int32", 0)): Holder {
  const known = knownPlace(sequence, depth);
  if (known) return { kind: "sequence", members: known.members.toSpliced(known.end - 1, 1) };
  const content = contentForm(sequence);
  return { kind: "sequence", content, atom: callOn(graph, "sequence_erase", sequence, content, [graph.atomOf(depth)]) };
}

export function withMember(
  graph: Graph,
  sequence: Holder,
  member: Item,
  depth: Value = graph.scalar("int32", 0),
): Holder {
  const known = knownPlace(sequence, depth);
  if (known) return { kind: "sequence", members: known.members.toSpliced(known.end, 0, member) };
  const joined = joinForms(formOf(sequence), { kind: "sequence", content: formOf(member) });
  const content = (joined as Exclude<Form, TensorForm>).content!;
  const args = [graph.atomOf(depth), atomOfItem(graph, member, content)];
  return { kind: "sequence", content, atom: callOn(graph, "sequence_insert", sequence, content, args) };
}

export function isPresent(graph: Graph, optional: Holder): Value {
  if ("members" in optional) return graph.scalar("bool", optional.members.length);
  return graph.valueOf(callOn(graph, "optional_is_present", optional, optional.content), "bool", [], VARYING);
}

export function contentOf(graph: Graph, optional: Holder): Item {
  if ("members" in optional) return optional.members[0] ?? refuse("the optional is empty");
  return itemOfAtom(graph, callOn(graph, "optional_content", optional, optional.content), optional.content);
}
