import {
  type Atom,
  atomsOf,
  type Block,
  blocksOf,
  type Func,
  freeLocals,
  type Local,
  type Module,
  tailOf,
} from "@residua/ir-core";
import { entriesOf } from "../entries.js";
import { Fact } from "./facts.js";

/** A call in tail position, which stays one only if it returns the same cells as its caller. */
interface TailCall {
  readonly params: readonly Local[];
  readonly args: readonly Atom[];
}

/**
 * The cells that are only read, written, and passed to known functions, never twice in one call. Each has one name at
 * any moment, so its content can be passed and returned in its place.
 */
export function privateCells(module: Module): Set<Atom> {
  const escapes = new Map<Atom, Fact>();
  const escapeOf = (atom: Atom) => escapes.get(atom) ?? escapes.set(atom, new Fact()).get(atom)!;
  const expose = (atom: Atom) => {
    if (atom.type.kind === "ref") escapeOf(atom).establish();
    if (atom.kind === "global") module.functions.get(atom.name)!.params.forEach(expose);
  };
  const entries = new Set(entriesOf(module));
  const tailCalls: TailCall[] = [];
  const places: { readonly block: Block; readonly returnsFrom: Func | undefined }[] = [];
  for (const [name, fn] of module.functions) {
    if (entries.has(name)) fn.params.forEach(expose);
    places.push({ block: fn.body, returnsFrom: entries.has(name) ? undefined : fn });
  }
  const made = new Set<Atom>([...module.functions.values()].flatMap(({ params }) => params));

  for (const { block, returnsFrom } of places) {
    expose(block.result);
    for (const binding of block.bindings) {
      const { local, term } = binding;
      const tail = binding === tailOf(block) ? returnsFrom : undefined;
      if (term.kind === "ref") made.add(local);
      if (local.type.kind === "ref") escapeOf(local);
      if (term.kind === "call" && tail) tailCalls.push({ params: tail.params, args: term.args });
      if (term.kind === "lambda") freeLocals(term.fn).forEach(expose);
      for (const nested of blocksOf(term))
        places.push({ block: nested, returnsFrom: term.kind === "lambda" ? term.fn : tail });
      if (term.kind === "refWrite") expose(term.value);
      else if (term.kind === "call" && term.callee.kind === "global") {
        const { params } = module.functions.get(term.callee.name)!;
        for (const [i, arg] of term.args.entries()) {
          if (arg.type.kind !== "ref" || term.args.indexOf(arg) < i) expose(arg);
          if (arg.type.kind !== "ref") continue;
          escapeOf(arg).implies(escapeOf(params[i]!));
          escapeOf(params[i]!).implies(escapeOf(arg));
        }
      } else if (term.kind !== "refRead") atomsOf(term).forEach(expose);
    }
  }
  for (const cell of escapes.keys()) if (!made.has(cell)) expose(cell);

  const isPrivate = (atom: Atom) => escapes.get(atom)?.holds === false;
  const breaksTail = ({ params, args }: TailCall) => {
    const [own, passed] = [params.filter(isPrivate), args.filter(isPrivate)];
    return own.length !== passed.length || own.some((cell, i) => cell !== passed[i]);
  };
  for (let broken = tailCalls.filter(breaksTail); broken.length > 0; broken = tailCalls.filter(breaksTail))
    for (const { params, args } of broken) [...params, ...args].filter(isPrivate).forEach(expose);
  return new Set([...escapes.keys()].filter(isPrivate));
}
