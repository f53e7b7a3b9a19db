// What a name in a graph stands for, and how that crosses the edge of a branch, a loop or the model.
import { type Atom, type Dim, type DType, dataType, refuse, type Type, tensorType } from "@residua/ir-core";
import { sameExtent } from "@residua/ops";
import type { ElementType } from "../file/element-types.js";
import type { Graph } from "./graph.js";
import { VARYING } from "./origin.js";
import { isPerValue, relayDim } from "./per-value.js";
import type { Value } from "./value.js";

export interface TensorForm {
  readonly kind: "tensor";
  readonly dtype: DType;
  readonly dims: readonly Dim[];
  readonly elementType: ElementType | undefined;
}

/** What is known of an item in every run. A sequence or optional that has always been empty has no `content` yet. */
export type Form = TensorForm | { readonly kind: "sequence" | "optional"; readonly content: Form | undefined };

/** A sequence or optional whose members are known one by one. An optional has at most one. */
export interface Members {
  readonly kind: "sequence" | "optional";
  readonly members: readonly Item[];
}

/** A `List`, last member first so that appending is quick, or an `Option`. */
export interface Container {
  readonly kind: "sequence" | "optional";
  readonly atom: Atom;
  readonly content: Form;
}

export type Item = Value | Members | Container;

export function describeForm(form: Form): string {
  if (form.kind !== "tensor") return form.kind === "sequence" ? "a sequence" : "an optional";
  return `a ${form.dtype} tensor of rank ${form.dims.length}`;
}

/** What `a` and `b` have in common, which is `a` itself where it covers `b`. */
export function joinForms(a: Form, b: Form): Form {
  // Older opsets let a plain item stand where an optional does.
  if (a.kind === "optional" && b.kind !== "optional") return joinForms(a, { kind: "optional", content: b });
  if (a.kind !== "optional" && b.kind === "optional") return joinForms({ kind: "optional", content: a }, b);
  if (a.kind !== "tensor" && b.kind === a.kind) {
    const content = a.content && b.content ? joinForms(a.content, b.content) : (a.content ?? b.content);
    return content === a.content ? a : { kind: a.kind, content };
  }
  if (a.kind !== "tensor" || b.kind !== "tensor" || a.dtype !== b.dtype || a.dims.length !== b.dims.length)
    refuse(`one value is both ${describeForm(a)} and ${describeForm(b)}`);
  const dims = a.dims.map((dim, axis) => {
    const other = b.dims[axis]!;
    return dim !== "?" && other !== "?" && sameExtent(dim, other) ? dim : "?";
  });
  return dims.every((dim, axis) => dim === a.dims[axis]) ? a : { ...a, dims };
}

/** It forgets each extent that mentions a per-value name past the first `visible`, as those go out of scope. */
export function formOf(item: Item, visible: number = Number.POSITIVE_INFINITY): Form {
  const inScope = (form: Form): Form =>
    form.kind === "tensor"
      ? { ...form, dims: form.dims.map((dim) => (dim === "?" || isPerValue(dim, visible) ? "?" : dim)) }
      : { kind: form.kind, content: form.content && inScope(form.content) };
  if (item.kind === "tensor")
    return inScope({ kind: "tensor", dtype: item.dtype, dims: item.shape, elementType: item.parts.elementType });
  if ("atom" in item) return inScope({ kind: item.kind, content: item.content });
  const forms = item.members.map((member) => formOf(member, visible));
  return { kind: item.kind, content: forms.length > 0 ? forms.reduce(joinForms) : undefined };
}

export function typeOfForm(form: Form | undefined): Type {
  if (!form) return tensorType("float32");
  if (form.kind === "tensor") return tensorType(form.dtype, form.dims.map(relayDim));
  return dataType(form.kind === "sequence" ? "List" : "Option", [typeOfForm(form.content)]);
}

export function atomOfItem(graph: Graph, item: Item, form: Form): Atom {
  if (form.kind === "tensor") return graph.atomOf(item as Value);
  if (item.kind !== form.kind) return atomOfItem(graph, { kind: "optional", members: [item] }, form);
  if ("atom" in item) return item.atom;
  graph.usesContainers = true;
  const construct = (ctor: string, ...fields: Atom[]) =>
    graph.bind({ kind: "construct", ctor, fields }, typeOfForm(form));
  const members = item.members.map((member) => atomOfItem(graph, member, form.content!));
  if (form.kind === "optional") return members[0] ? construct("Some", members[0]) : construct("None");
  return members.reduce((list, member) => construct("Cons", member, list), construct("Nil"));
}

export function itemOfAtom(graph: Graph, atom: Atom, form: Form): Item {
  if (form.kind === "tensor") return graph.valueOf(atom, form.dtype, form.dims, VARYING).typed(form.elementType);
  graph.usesContainers = true;
  return form.content ? { kind: form.kind, atom, content: form.content } : { kind: form.kind, members: [] };
}

export const packItems = (graph: Graph, items: readonly Item[], forms: readonly Form[]): Atom[] =>
  items.map((item, i) => atomOfItem(graph, item, forms[i]!));

export const unpackItems = (graph: Graph, tuple: Atom, forms: readonly Form[]): Item[] =>
  forms.map((form, index) => itemOfAtom(graph, graph.bind({ kind: "project", tuple, index }, typeOfForm(form)), form));
