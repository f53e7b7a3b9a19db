import {
  add,
  byteWidth,
  type Expr,
  isComparison,
  type Load,
  load,
  mul,
  type Pack,
  pack,
  type Select,
  type Shuffle,
  type ValueType,
  variable,
} from "@residua/ir-core";
import { atom, Binding, type Code, conditional, converted, infix, invoke, prefixed, subscript } from "./code.js";
import { fusedMultiplyAdd } from "./helpers/instructions.js";
import { blend, broadcast, maskOf, permutation } from "./helpers/vectors.js";
import { printLiteral } from "./literals.js";
import { printBinary, printConversion, printUnary } from "./operations.js";
import type { Scope } from "./scope.js";
import { plainMask, type Unit } from "./unit.js";

/** Clang refuses brackets nested 256 deep, so a deeper part gets a variable of its own. */
const MAX_DEPTH = 24;

export const isMask = (e: ValueType): boolean => e.type === "bool" && e.lanes > 1;

export class ExpressionPrinter {
  private depth = 0;
  /** Under a lazy select, nothing may be evaluated ahead. */
  private guards = 0;
  readonly unit: Unit;

  constructor(private readonly scope: Scope) {
    this.unit = scope.unit;
  }

  /** The type of the text of `e`. A mask is as wide as what was compared. */
  typeOf(e: Expr): ValueType {
    if (!isMask(e)) return e;
    if (e.kind === "variable") return this.scope.local(e).type;
    if (e.kind === "select") return this.typeOf(e.ifTrue);
    if (e.kind !== "unary" && e.kind !== "binary" && e.kind !== "cast") return plainMask(e.lanes);
    const compares = e.kind === "cast" || (e.kind === "binary" && isComparison(e.op));
    return compares && !isMask(e.a) ? maskOf(e.a) : this.typeOf(e.a);
  }

  /** `e` as a value of `type`, which matters only to a mask. */
  as(type: ValueType, e: Expr): Code {
    const code = this.print(e);
    if (!isMask(e) || this.unit.type(type) === this.unit.type(this.typeOf(e))) return code;
    return invoke("__builtin_convertvector", code, atom(this.unit.type(type)));
  }

  /** For an operand that must be as wide as its type, even as a literal. */
  widened(e: Expr): Code {
    return e.kind === "literal" && e.type === "index" ? converted("int64_t", this.print(e)) : this.print(e);
  }

  arguments(args: readonly Expr[]): string[] {
    return args.map((arg) => this.as(arg, arg).text);
  }

  print(e: Expr): Code {
    if (e.kind === "variable") return atom(this.scope.read(e));
    const outer = this.depth;
    const spills = outer >= MAX_DEPTH && this.guards === 0 && e.kind !== "literal";
    this.depth = spills ? 0 : outer + 1;
    const code = this.printNode(e);
    this.depth = outer;
    if (!spills) return code;
    const part = variable("part", e.type, e.lanes);
    this.scope.line(`${this.scope.declare(part, this.typeOf(e))} = ${code.text};`);
    return this.print(part);
  }

  /** The element, or the vector of elements, that a load or a store reaches. */
  place({ type, lanes }: ValueType, buffer: Expr, index: Expr): Code {
    const stored = type === "bool" ? "uint8" : type === "address" ? "uint64" : type;
    const pointer = `${this.unit.memoryType({ type: stored, lanes })} *`;
    if (lanes === 1) return subscript(converted(pointer, this.print(buffer)), this.print(index).text);
    const bytes = mul(index, byteWidth(type));
    const isFirst = bytes.kind === "literal" && bytes.value === 0;
    return prefixed("*", converted(pointer, isFirst ? this.print(buffer) : this.offset(buffer, bytes)));
  }

  private offset(base: Expr, bytes: Expr): Code {
    return infix(this.print(base), "+", this.print(bytes));
  }

  private printNode(e: Exclude<Expr, { kind: "variable" }>): Code {
    switch (e.kind) {
      case "literal": {
        const text = printLiteral(e);
        return { text, binding: /^[-(]/.test(text) ? Binding.prefix : Binding.postfix };
      }
      case "segment":
        this.scope.segments.add(e.name);
        return atom(e.name);
      case "offset":
        return this.offset(e.base, e.bytes);
      case "load":
        return this.load(e);
      case "unary":
        return printUnary(this, e);
      case "binary":
        return printBinary(this, e);
      case "cast":
      case "bitcast":
        return printConversion(this, e);
      case "mulAdd":
        return invoke(fusedMultiplyAdd(this.unit, e), this.print(e.a), this.print(e.b), this.print(e.c));
      case "select":
        return this.select(e);
      case "apply":
        return atom(this.scope.callOf(e.name, this.arguments(e.args)));
      case "pack":
        return this.pack(e);
      case "shuffle":
        return this.shuffle(e);
      default:
        throw new Error(`a ${e.kind satisfies "size" | "read" | "reduce"} is no part of a finished loop program`);
    }
  }

  private load(e: Load): Code {
    if (isMask(e))
      return this.print(pack(Array.from({ length: e.lanes }, (_, i) => load(e.type, e.buffer, add(e.index, i)))));
    const place = this.place(e, e.buffer, e.index);
    return e.type === "address" ? converted("char *", converted("uintptr_t", place)) : place;
  }

  private select(e: Select): Code {
    const type = this.typeOf(e);
    if (e.condition.lanes > 1)
      return invoke(
        blend(this.unit, type),
        this.as(maskOf(type), e.condition),
        this.as(type, e.ifTrue),
        this.as(type, e.ifFalse),
      );
    const condition = this.print(e.condition);
    if (e.lazy) this.guards++;
    const ifTrue = e.ifFalse.kind === "literal" ? this.widened(e.ifTrue) : this.print(e.ifTrue);
    const ifFalse = this.as(type, e.ifFalse);
    if (e.lazy) this.guards--;
    // GCC takes a vector that was loaded through a `may_alias` type for another type than a computed one.
    const plain = (arm: Code) => (e.lanes > 1 ? converted(this.unit.type(type), arm) : arm);
    return conditional(condition, plain(ifTrue), plain(ifFalse));
  }

  private pack(e: Pack): Code {
    const type = this.typeOf(e);
    const lanes = e.args.map((arg) => (isMask(e) ? prefixed("-", converted("int", this.print(arg))) : this.print(arg)));
    if (lanes.length === 1) return invoke(broadcast(this.unit, type), lanes[0]!);
    // The outer brackets keep its commas from a macro.
    return atom(`((${this.unit.type(type)}){${lanes.map((lane) => lane.text).join(", ")}})`);
  }

  private shuffle(e: Shuffle): Code {
    const { a, b, picks } = e;
    if (e.lanes === 1) {
      const lane = subscript(this.print(picks[0]! < a.lanes ? a : b), String(picks[0]! % a.lanes));
      return e.type === "bool" ? infix(lane, "!=", atom("0")) : lane;
    }
    const type = this.typeOf(e);
    const source = { type: type.type, lanes: a.lanes };
    return invoke(permutation(this.unit, type, source), this.as(source, a), this.as(source, b), atom(picks.join(", ")));
  }
}
