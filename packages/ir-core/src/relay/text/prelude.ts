import type { DataDefinition } from "../module.js";

export const PRELUDE_TYPES = `
type List[A] { Cons(A, List[A]), Nil }
type Option[A] { Some(A), None }
type Tree[A] { Rose(A, List[Tree[A]]) }`;

/** The text that follows `def @name`. Each is parsed only for a module that uses it. */
export const PRELUDE_FUNCTIONS: Readonly<Record<string, string>> = {
  id: "[A](%x: A) -> A { %x }",
  compose: "[A, B, C](%f: fn(B) -> C, %g: fn(A) -> B) -> fn(A) -> C { fn(%x: A) -> C { %f(%g(%x)) } }",
  flip: "[A, B, C](%f: fn(A, B) -> C) -> fn(B, A) -> C { fn(%b: B, %a: A) -> C { %f(%a, %b) } }",
  iterate: "[A](%f: fn(A) -> A, %n: int) -> fn(A) -> A { fn(%x: A) -> A { @apply_times(%f, %n, %x) } }",
  apply_times: `[A](%f: fn(A) -> A, %n: int, %x: A) -> A {
    if (%n <= 0) { %x } else { @apply_times(%f, %n - 1, %f(%x)) } }`,
  hd: "[A](%items: List[A]) -> A { match? (%items) { Cons(%head, _) => %head } }",
  tl: "[A](%items: List[A]) -> List[A] { match? (%items) { Cons(_, %rest) => %rest } }",
  nth: `[A](%items: List[A], %n: int) -> A {
    match? (%items) { Cons(%head, %rest) => if (%n == 0) { %head } else { @nth(%rest, %n - 1) } } }`,
  update: `[A](%items: List[A], %n: int, %item: A) -> List[A] {
    match? (%items) {
      Cons(%head, %rest) => if (%n == 0) { Cons(%item, %rest) } else { Cons(%head, @update(%rest, %n - 1, %item)) } } }`,
  length: "[A](%items: List[A]) -> int { match (%items) { Cons(_, %rest) => 1 + @length(%rest), Nil => 0 } }",
  sum: "(%items: List[int]) -> int { match (%items) { Cons(%head, %rest) => %head + @sum(%rest), Nil => 0 } }",
  rev: "[A](%items: List[A]) -> List[A] { @rev_onto(%items, Nil) }",
  rev_onto: `[A](%items: List[A], %done: List[A]) -> List[A] {
    match (%items) { Cons(%head, %rest) => @rev_onto(%rest, Cons(%head, %done)), Nil => %done } }`,
  concat: `[A](%front: List[A], %back: List[A]) -> List[A] {
    match (%front) { Cons(%head, %rest) => Cons(%head, @concat(%rest, %back)), Nil => %back } }`,
  map: `[A, B](%f: fn(A) -> B, %items: List[A]) -> List[B] {
    match (%items) { Cons(%head, %rest) => Cons(%f(%head), @map(%f, %rest)), Nil => Nil } }`,
  filter: `[A](%keep: fn(A) -> bool, %items: List[A]) -> List[A] {
    match (%items) {
      Cons(%head, %rest) => {
        let %kept = %keep(%head);
        let %others = @filter(%keep, %rest);
        if (%kept) { Cons(%head, %others) } else { %others }
      },
      Nil => Nil } }`,
  foldl: `[A, B](%f: fn(A, B) -> A, %acc: A, %items: List[B]) -> A {
    match (%items) { Cons(%head, %rest) => @foldl(%f, %f(%acc, %head), %rest), Nil => %acc } }`,
  foldr: `[A, B](%f: fn(A, B) -> B, %acc: B, %items: List[A]) -> B {
    match (%items) { Cons(%head, %rest) => %f(%head, @foldr(%f, %acc, %rest)), Nil => %acc } }`,
  foldr1: `[A](%f: fn(A, A) -> A, %items: List[A]) -> A {
    match? (%items) { Cons(%last, Nil) => %last, Cons(%head, %rest) => %f(%head, @foldr1(%f, %rest)) } }`,
  zip: `[A, B](%left: List[A], %right: List[B]) -> List[(A, B)] {
    match (%left) {
      Cons(%a, %as) => match (%right) { Cons(%b, %bs) => Cons((%a, %b), @zip(%as, %bs)), Nil => Nil },
      Nil => Nil } }`,
  map_accuml: `[A, B, C](%f: fn(A, B) -> (A, C), %acc: A, %items: List[B]) -> (A, List[C]) {
    @foldl(fn(%state, %item) { let %step = %f(%state.0, %item); (%step.0, Cons(%step.1, %state.1)) }, (%acc, Nil), %items) }`,
  map_accumr: `[A, B, C](%f: fn(A, B) -> (A, C), %acc: A, %items: List[B]) -> (A, List[C]) {
    @foldr(fn(%item, %state) { let %step = %f(%state.0, %item); (%step.0, Cons(%step.1, %state.1)) }, (%acc, Nil), %items) }`,
  unfoldr: `[A, B](%f: fn(A) -> Option[(A, B)], %seed: A) -> List[B] {
    match (%f(%seed)) { Some((%next, %item)) => Cons(%item, @unfoldr(%f, %next)), None => Nil } }`,
  unfoldl: "[A, B](%f: fn(A) -> Option[(A, B)], %seed: A) -> List[B] { @rev(@unfoldr(%f, %seed)) }",
  tmap: `[A, B](%f: fn(A) -> B, %tree: Tree[A]) -> Tree[B] {
    match (%tree) { Rose(%label, %children) => Rose(%f(%label), @map(fn(%child) { @tmap(%f, %child) }, %children)) } }`,
  size: "[A](%tree: Tree[A]) -> int { match (%tree) { Rose(_, %children) => 1 + @sum(@map(@size, %children)) } }",
};

/** Whether `definition` is the prelude's `List`, or a module's own copy of it. */
export function isPreludeList({ name, typeParams, constructors }: DataDefinition): boolean {
  const fieldsOf = (ctor: string) => constructors.find((candidate) => candidate.name === ctor)?.fields;
  const [head, rest, extra] = fieldsOf("Cons") ?? [];
  const linked = rest?.kind === "data" && rest.name === name && rest.args[0] === head && head === typeParams[0];
  return name === "List" && constructors.length === 2 && fieldsOf("Nil")?.length === 0 && linked && !extra;
}
