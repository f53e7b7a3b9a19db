// Operations on sequences and optionals whose members are known only at run time.
import {
  type Atom,
  type FunctionType,
  functionType,
  globalAtom,
  inferTypes,
  type Module,
  orRefuse,
  parseModule,
  substituteTypes,
  typeOfFunc,
} from "@residua/ir-core";
import { OPERATORS, typeRules } from "@residua/ops";
import type { Graph } from "./graph.js";
import { type Container, type Form, typeOfForm } from "./items.js";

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

type Helper =
  | `sequence_${"length" | "reverse" | "at" | "insert" | "erase"}`
  | `optional_${"is_present" | "content"}`;

let library: Module | undefined;

export function containerLibrary(): Module {
  library ??= orRefuse(inferTypes(orRefuse(parseModule(SOURCE)), typeRules(OPERATORS)));
  return library;
}

/** Calls a function of the library on `container`, whose members have the form `content`. */
export function callOn(graph: Graph, helper: Helper, container: Container, args: Atom[] = [], content: Form = container.content): Atom {
  graph.usesContainers = true;
  const [generic, typeArgs] = [typeOfFunc(containerLibrary().functions.get(helper)!), [typeOfForm(content)]];
  const type = substituteTypes(functionType(generic.params, generic.result), generic.typeParams, typeArgs) as FunctionType;
  const callee = graph.bind({ kind: "instantiate", generic: globalAtom(helper, generic), typeArgs }, type);
  return graph.bind({ kind: "call", callee, args: [container.atom, ...args] }, type.result);
}
