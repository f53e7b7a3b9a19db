import {
  attempt,
  type BinaryOp,
  binary,
  choice,
  type Diagnostic,
  type Expr,
  FALSE,
  int,
  refuse,
  TRUE,
  unary,
  type Variable,
  variable,
} from "@residua/ir-core";
import type * as E from "fp-ts/lib/Either.js";

/** The variables of several expressions, by name. Parsing adds each name that it lacks, as an integer. */
export type Symbols = Map<string, Variable>;

interface Token {
  readonly text: string;
  readonly offset: number;
}

interface Infix {
  readonly op: BinaryOp;
  readonly precedence: number;
  readonly operands: "index" | "bool" | "alike";
  readonly swapped?: true;
}

const INFIX = new Map<string, Infix>([
  ["||", { op: "or", precedence: 1, operands: "bool" }],
  ["&&", { op: "and", precedence: 2, operands: "bool" }],
  ["==", { op: "eq", precedence: 3, operands: "alike" }],
  ["!=", { op: "ne", precedence: 3, operands: "alike" }],
  ["<", { op: "lt", precedence: 4, operands: "index" }],
  ["<=", { op: "le", precedence: 4, operands: "index" }],
  [">", { op: "lt", precedence: 4, operands: "index", swapped: true }],
  [">=", { op: "le", precedence: 4, operands: "index", swapped: true }],
  ["+", { op: "add", precedence: 5, operands: "index" }],
  ["-", { op: "sub", precedence: 5, operands: "index" }],
  ["*", { op: "mul", precedence: 6, operands: "index" }],
]);

const FUNCTIONS = new Map<string, BinaryOp>([
  ["floordiv", "floorDiv"],
  ["floormod", "floorMod"],
  ["truncdiv", "div"],
  ["truncmod", "mod"],
  ["min", "min"],
  ["max", "max"],
]);

const AMBIGUOUS = new Map([
  ["/", "write floordiv(a, b) or truncdiv(a, b) for a quotient: they differ where it is negative"],
  ["%", "write floormod(a, b) or truncmod(a, b) for a remainder: they differ where an operand is negative"],
]);

const MOST_TOKENS = 4000;
const DEEPEST = 200;

const kindOf = (type: string): string => (type === "bool" ? "a condition" : "an integer");
const shown = (token: Token): string => (token.text ? `"${token.text}"` : "the end");

class Parser {
  private readonly tokens: Token[] = [];
  private at = 0;
  private depth = 0;

  constructor(
    private readonly text: string,
    private readonly symbols: Symbols,
  ) {
    for (const match of text.matchAll(/\d[\w.]*|[A-Za-z_]\w*|[<>=!]=|&&|\|\||\S/gu)) {
      const token = { text: match[0], offset: match.index };
      if (this.tokens.push(token) > MOST_TOKENS) this.fail(`an expression has at most ${MOST_TOKENS} tokens`, token);
    }
    this.tokens.push({ text: "", offset: text.length });
  }

  whole(): Expr {
    const e = this.expression(0);
    if (this.next.text) this.unexpected("an operator");
    return e;
  }

  private get next(): Token {
    return this.tokens[this.at]!;
  }

  private fail(message: string, { text, offset }: Token): never {
    const lines = this.text.slice(0, offset).split("\n");
    const column = lines.at(-1)!.length + 1;
    return refuse(message, { kind: "text", line: lines.length, column, length: Math.max(text.length, 1) });
  }

  private unexpected(wanted: string): never {
    return this.fail(AMBIGUOUS.get(this.next.text) ?? `expected ${wanted}, found ${shown(this.next)}`, this.next);
  }

  private expect(text: string): void {
    if (this.next.text !== text) this.unexpected(`"${text}"`);
    this.at++;
  }

  private typed(e: Expr, type: string, user: Token): Expr {
    return e.type === type ? e : this.fail(`${shown(user)} needs ${kindOf(type)}, and got ${kindOf(e.type)}`, user);
  }

  private expression(weakest: number): Expr {
    let left = this.operand();
    for (;;) {
      const token = this.next;
      const infix = INFIX.get(token.text);
      if (!infix || infix.precedence <= weakest) return left;
      this.at++;
      const type = infix.operands === "alike" ? left.type : infix.operands;
      const a = this.typed(left, type, token);
      const b = this.typed(this.expression(infix.precedence), type, token);
      left = infix.swapped ? binary(infix.op, b, a) : binary(infix.op, a, b);
    }
  }

  private operand(): Expr {
    const token = this.next;
    if (!/^(\d+$|[A-Za-z_(-]|!$)/.test(token.text)) this.unexpected("an integer or a name");
    if (++this.depth > DEEPEST) this.fail(`an expression nests at most ${DEEPEST} deep`, token);
    this.at++;
    const e = this.startingWith(token);
    this.depth--;
    return e;
  }

  private startingWith(token: Token): Expr {
    const { text } = token;
    if (text === "!") return unary("not", this.typed(this.operand(), "bool", token));
    if (text === "-") {
      const a = this.typed(this.operand(), "index", token);
      return a.kind === "literal" ? int(-a.value) : unary("neg", a);
    }
    if (text === "(") {
      const inner = this.expression(0);
      this.expect(")");
      return inner;
    }
    if (/^\d/.test(text)) return int(BigInt(text));
    if (text === "true" || text === "false") return text === "true" ? TRUE : FALSE;
    if (text === "select") {
      const [condition, ifTrue, ifFalse] = this.operands(3) as [Expr, Expr, Expr];
      return choice(this.typed(condition, "bool", token), ifTrue, this.typed(ifFalse, ifTrue.type, token), false);
    }
    const op = FUNCTIONS.get(text);
    if (op) {
      const [a, b] = this.operands(2).map((e) => this.typed(e, "index", token));
      return binary(op, a!, b!);
    }
    if (this.next.text === "(")
      this.fail(`unknown function ${text}; there are ${[...FUNCTIONS.keys()].join(", ")} and select`, token);
    if (!this.symbols.has(text)) this.symbols.set(text, variable(text));
    return this.symbols.get(text)!;
  }

  private operands(count: number): Expr[] {
    const operands = Array.from({ length: count }, (_, i) => {
      this.expect(i === 0 ? "(" : ",");
      return this.expression(0);
    });
    this.expect(")");
    return operands;
  }
}

/** Reads an integer expression or a condition, as `printExpr` writes them. */
export const parseExpr = (text: string, symbols: Symbols = new Map()): E.Either<Diagnostic, Expr> =>
  attempt(() => new Parser(text, symbols).whole());
