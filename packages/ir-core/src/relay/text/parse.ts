import type * as E from "fp-ts/lib/Either.js";
import { attempt, type Diagnostic, refuse } from "../../diagnostic.js";
import { didYouMean } from "../../did-you-mean.js";
import { forEachPart } from "../../scalar/traverse.js";
import type { Func, Module } from "../module.js";
import { mapType, type Type } from "../type.js";
import { Linker } from "./linker.js";
import { Normaliser, type OnMention } from "./normalise.js";
import { parseDefinitions } from "./parse-definitions.js";
import type { Reader } from "./syntax.js";

/** A run takes its sizes from the arguments of `@main`, so a size that none of them mentions would have no value. */
function checkSizes({ sizeSpans }: Reader, { functions, types }: Module): void {
  const main = functions.get("main");
  if (!main || sizeSpans.size === 0) return;
  const given = new Set<string>();
  const entered = new Set<string>();
  const visit = (type: Type): Type => {
    for (const dim of type.kind === "tensor" ? type.shape : [])
      if (dim !== "?") forEachPart(dim, (part) => part.kind === "size" && given.add(part.name));
    if (type.kind === "data" && !entered.has(type.name)) {
      entered.add(type.name);
      for (const ctor of types.get(type.name)!.constructors) ctor.fields.forEach(visit);
    }
    return mapType(type, visit);
  };
  for (const param of main.params) visit(param.type);
  for (const [name, span] of sizeSpans) {
    if (given.has(name)) continue;
    const hint = didYouMean(name, given) || "; write ? for an extent that varies, or put a string in quotes";
    refuse(`no parameter of @main has the named dimension ${name}${hint}`, span);
  }
}

export function readModule(text: string, onMention?: OnMention): Module {
  const syntax = parseDefinitions(text);
  const linker = new Linker(syntax);
  const functions = new Map<string, Func>();
  for (const [name, { syntax: definition, origin }] of linker.functions)
    functions.set(name, new Normaliser(definition, origin, linker, onMention).run());
  const module = { types: linker.types, functions };
  checkSizes(syntax.reader, module);
  return module;
}

/** Relay text as a module in A-normal form, with the part of the prelude that it uses. Types are left to `inferTypes`. */
export const parseModule = (text: string): E.Either<Diagnostic, Module> => attempt(() => readModule(text));
