import { refuse } from "../../diagnostic.js";
import { scalarBytes } from "../../scalar/index.js";
import { descend, type Work } from "../../trampoline.js";
import { constant } from "../build.js";
import { LIMITS } from "../limits.js";
import type { Atom, Attributes, AttributeValue, Term } from "../module.js";
import { UNKNOWN } from "../type.js";
import { type Cursor, DOTTED_NAME, type TextSpan } from "./cursor.js";
import { literalValue, seesNumber, takeNumber } from "./literals.js";
import { readMeta, seesMeta } from "./metadata.js";
import { EQUALS, parseAttributeValue, skipHint, takeAttributeName } from "./parse-attribute.js";
import { dropGenerics, parseGenerics, parseType, readName } from "./parse-type.js";
import type {
  Binder,
  ClauseSyntax,
  FunctionSyntax,
  GraphNode,
  Let,
  PatternSyntax,
  Reader,
  Scope,
  Syntax,
} from "./syntax.js";
import { checkDistinct, readVariableName, Variables } from "./variables.js";

export const GLOBAL = /@\w+(?:\/\w+)*/y;
const GRAPH_NAME = /%\d+/y;
const INFIX_SYMBOL = /[<>]=?|[=!]=|[-+*/]/y;
const INFIX: Readonly<Record<string, readonly [op: string, level: number]>> = {
  "*": ["multiply", 4],
  "/": ["divide", 4],
  "+": ["add", 3],
  "-": ["subtract", 3],
  "<": ["less", 2],
  "<=": ["less_equal", 2],
  ">": ["greater", 2],
  ">=": ["greater_equal", 2],
  "==": ["equal", 1],
  "!=": ["not_equal", 1],
};

type Build = (atoms: readonly Atom[]) => Term;

const BUILT_IN = new Map<string, readonly [arity: number, build: Build]>([
  ["ref", [1, (atoms) => ({ kind: "ref", value: atoms[0]! })]],
  ["ref_read", [1, (atoms) => ({ kind: "refRead", cell: atoms[0]! })]],
  ["ref_write", [2, (atoms) => ({ kind: "refWrite", cell: atoms[0]!, value: atoms[1]! })]],
  ["grad", [1, (atoms) => ({ kind: "grad", fn: atoms[0]! })]],
]);
const PLACEMENT_HINT =
  /^(on_device|device_copy|annotation\.(stop_fusion|compiler_begin|compiler_end|cast_hint|checkpoint))$/;
const KEYWORD = /^(let|def|else|type|extern|free_var|_)$/;
const NO_ATTRIBUTES: Attributes = {};

const buildCall: Build = (atoms) => ({ kind: "call", callee: atoms[0]!, args: atoms.slice(1) });
const buildTuple: Build = (fields) => ({ kind: "tuple", fields });

function operatorCall(op: string, operands: readonly Syntax[], span: TextSpan): Syntax {
  return { kind: "strict", operands, build: (args) => ({ kind: "op", op, args, attrs: NO_ATTRIBUTES }), span };
}

/** Recursive descent over expressions. It recurses through `descend`, so that no nesting overflows the stack. */
export class ExpressionParser {
  private readonly cursor: Cursor;
  private readonly variables = new Variables();
  private open = { nested: [] as Scope[], uses: [] as GraphNode[] };
  private blockDepth = 0;
  private graphNodes = 0;
  private operands = 0;

  constructor(private readonly reader: Reader) {
    this.cursor = reader.cursor;
  }

  /** What follows `fn` or the name of a `def`. */
  *function(span: TextSpan): Work<FunctionSyntax> {
    const { cursor, reader, variables } = this;
    const typeParams = parseGenerics(reader);
    const params: Binder[] = [];
    const parameter = () => (takeAttributeName(cursor) ? skipHint(reader) : params.push(this.binder()));
    cursor.list("(", parameter, ")");
    const resultType = cursor.eat("->") ? parseType(reader) : UNKNOWN;
    const mark = variables.mark;
    variables.declareTogether(params);
    const body = yield* this.block(this.braced());
    variables.leave(mark);
    dropGenerics(reader, typeParams);
    return { kind: "lambda", typeParams, params, resultType, body, span };
  }

  /** An expression on its own, as TVM prints one: a function of its `free_var`s. */
  *openExpression(span: TextSpan): Work<FunctionSyntax> {
    const params: Binder[] = [];
    const body = yield* this.block(this.expression(params));
    checkDistinct(params);
    return { kind: "lambda", typeParams: [], params, resultType: UNKNOWN, body, span };
  }

  private binder(polymorphic = false): Binder {
    const { cursor, reader } = this;
    const { name, span } = readVariableName(cursor);
    const hint = () => (takeAttributeName(cursor) ? skipHint(reader) : cursor.expected("an attribute"));
    if (cursor.sees("{")) cursor.list("{", hint, "}");
    return { name, span, type: cursor.eat(":") ? parseType(reader, polymorphic) : UNKNOWN };
  }

  private *scope(read: Work<Syntax>): Work<Scope> {
    const outer = this.open;
    this.open = { nested: [], uses: [] };
    const body = yield* descend(read);
    const scope = { body, ...this.open };
    this.open = outer;
    return scope;
  }

  private *block(read: Work<Syntax>): Work<Scope> {
    if (this.blockDepth++ > LIMITS.blockDepth)
      refuse(`branches and functions may nest at most ${LIMITS.blockDepth} deep`, this.cursor.span());
    const scope = yield* this.scope(read);
    this.blockDepth--;
    this.open.nested.push(scope);
    return scope;
  }

  private *braced(): Work<Syntax> {
    this.cursor.expect("{");
    const body = yield* descend(this.expression());
    if (!this.cursor.eat("}")) this.cursor.expected("';' or '}'");
    return body;
  }

  private *expression(freeVariables?: Binder[]): Work<Syntax> {
    const { cursor, variables } = this;
    const mark = variables.mark;
    const lets: Let[] = [];
    for (;;) {
      const graphName = cursor.takeBefore(GRAPH_NAME, EQUALS);
      if (graphName) {
        const scope = yield* this.scope(this.infix());
        variables.name(graphName.slice(1), { order: this.graphNodes++, scope });
      } else if (freeVariables && cursor.eatWord("free_var")) {
        freeVariables.push(this.binder());
        variables.declare(freeVariables.at(-1)!);
      } else if (cursor.eatWord("let")) {
        const binder = this.binder(true);
        cursor.expect("=");
        variables.declare(binder);
        lets.push({ binder, value: yield* this.infix() });
      } else {
        const value = yield* this.infix();
        if (cursor.peek(EQUALS)) refuse("a variable cannot be assigned: bind a new one with let", cursor.span());
        if (!cursor.sees(";")) {
          variables.leave(mark);
          return lets.length === 0 ? value : { kind: "sequence", lets, result: value };
        }
        lets.push({ binder: { name: "_", type: UNKNOWN, span: undefined }, value });
      }
      const end = cursor.span();
      if (!cursor.eat(";;")) cursor.expect(";", " after this binding");
      if (cursor.sees("}")) refuse("a block must end in its result, not in ';'", end);
    }
  }

  private *infix(): Work<Syntax> {
    const { cursor } = this;
    const pending: { left: Syntax; op: string; level: number; span: TextSpan }[] = [];
    for (;;) {
      let right = yield* this.operand();
      const symbol = cursor.peek(INFIX_SYMBOL);
      const [op, level] = symbol ? INFIX[symbol]! : ["", 0];
      while (pending.length > 0 && pending.at(-1)!.level >= level) {
        const waiting = pending.pop()!;
        right = operatorCall(waiting.op, [waiting.left, right], waiting.span);
      }
      if (!symbol) return right;
      pending.push({ left: right, op, level, span: cursor.span(symbol.length) });
      cursor.advance(symbol.length);
    }
  }

  /** An atom with its signs, calls and projections. */
  private *operand(): Work<Syntax> {
    const { cursor } = this;
    const start = cursor.span();
    if (++this.operands > LIMITS.operands) refuse(`a program may have at most ${LIMITS.operands} operands`, start);
    if (cursor.next === "-" && !seesNumber(cursor)) {
      cursor.advance(1);
      return operatorCall("negative", [yield* descend(this.operand())], start);
    }
    let value = this.leaf() ?? (yield* this.compound());
    for (;;) {
      if (cursor.next === "(") {
        const { args } = yield* this.arguments(false);
        value = {
          kind: "strict",
          operands: [value, ...args],
          build: buildCall,
          span: "span" in value ? value.span : start,
        };
      } else if (cursor.next === ".") {
        const dot = cursor.span();
        cursor.advance(1);
        const digits = cursor.take(/\d+/y) ?? cursor.expected("the number of a field");
        const build: Build = (atoms) => ({ kind: "project", tuple: atoms[0]!, index: Number(digits) });
        value = { kind: "strict", operands: [value], build, span: { ...dot, length: digits.length + 1 } };
      } else return value;
    }
  }

  private leaf(): Syntax | undefined {
    const { cursor } = this;
    if (cursor.next === "%") {
      const variable = this.variables.use(cursor);
      if (variable.kind === "graph") this.open.uses.push(variable.node);
      return variable;
    }
    if (cursor.next === "@") {
      const written = cursor.peek(GLOBAL) ?? refuse("expected a name after '@'", cursor.span());
      const span = cursor.span(written.length);
      cursor.advance(written.length);
      return { kind: "global", name: written.slice(1), span };
    }
    if (seesMeta(cursor)) return this.reader.metadata.constant(readMeta(cursor));
    const number = takeNumber(cursor);
    if (number) return constant(literalValue(number));
    const truth = cursor.take(/(?:[Tt]rue|[Ff]alse)\b/y);
    return truth === undefined ? undefined : constant(scalarBytes("bool", truth.endsWith("rue") ? 1 : 0));
  }

  private *compound(): Work<Syntax> {
    const { cursor } = this;
    if (cursor.next === "{") return yield* this.braced();
    if (cursor.next === "(") return yield* this.parenthesised();
    const name = cursor.peek(DOTTED_NAME);
    if (name === "free_var")
      refuse("free_var belongs to a bare expression: make it a parameter of a def", cursor.span(8));
    if (cursor.next === "[" || cursor.next === '"')
      refuse(
        "a list or a string can only be an attribute, which has a name, as in axis=[0]; a tuple is (a, b)",
        cursor.span(),
      );
    if (name === undefined || KEYWORD.test(name)) return cursor.expected("an expression");
    const span = cursor.span(name.length);
    cursor.advance(name.length);
    if (name === "fn") return yield* this.function(span);
    if (name === "if") return yield* this.conditional(span);
    if (name === "match") return yield* this.match(span);
    if (!cursor.sees("(")) return { kind: "named", name, args: undefined, attrs: NO_ATTRIBUTES, span };

    const isHint = PLACEMENT_HINT.test(name);
    const { args, attrs } = yield* this.arguments(!isHint);
    const [arity, build] = BUILT_IN.get(name) ?? [isHint ? 1 : args.length];
    if (args.length !== arity)
      refuse(`${name} takes ${arity === 1 ? "one operand" : "two operands"}, not ${args.length}`, span);
    if (build && attrs !== NO_ATTRIBUTES) refuse(`${name} takes no attributes`, span);
    if (build) return { kind: "strict", operands: args, build, span };
    return isHint ? args[0]! : { kind: "named", name, args, attrs, span };
  }

  private *parenthesised(): Work<Syntax> {
    const { cursor } = this;
    const span = cursor.span();
    cursor.expect("(");
    const operands: Syntax[] = [];
    while (cursor.hasItem(operands.length, ")")) {
      operands.push(yield* descend(this.expression()));
      if (operands.length === 1 && cursor.eat(")")) return operands[0]!;
    }
    return { kind: "strict", operands, build: buildTuple, span };
  }

  /** The attributes of a call that is not `ofOperator` are hints, and are dropped. */
  private *arguments(ofOperator: boolean): Work<{ args: Syntax[]; attrs: Attributes }> {
    const { cursor, reader } = this;
    const args: Syntax[] = [];
    const attrs = new Map<string, AttributeValue>();
    cursor.expect("(");
    for (let count = 0; cursor.hasItem(count, ")"); count++) {
      const span = cursor.span();
      const name = takeAttributeName(cursor);
      if (name && attrs.has(name)) refuse(`the attribute ${name} is given twice`, { ...span, length: name.length });
      if (name && ofOperator) attrs.set(name, parseAttributeValue(reader));
      else if (name) skipHint(reader);
      else if (cursor.peek(/meta\[[\w.]*Attrs\]/y)) {
        for (const [key, value] of Object.entries(reader.metadata.attributes(readMeta(cursor)))) attrs.set(key, value);
      } else if (count > args.length) refuse("operands come before attributes", span);
      else args.push(yield* descend(this.expression()));
    }
    return { args, attrs: attrs.size === 0 ? NO_ATTRIBUTES : Object.fromEntries(attrs) };
  }

  private *conditional(span: TextSpan): Work<Syntax> {
    const { cursor } = this;
    cursor.expect("(", " around the condition");
    const condition = yield* descend(this.expression());
    cursor.expect(")");
    const ifTrue = yield* this.block(this.braced());
    if (!cursor.eatWord("else")) cursor.expected("'else', which every if needs");
    const next = cursor.span(2);
    const ifFalse = yield* this.block(cursor.eatWord("if") ? this.conditional(next) : this.braced());
    return { kind: "if", condition, ifTrue, ifFalse, span };
  }

  private *match(span: TextSpan): Work<Syntax> {
    const { cursor, variables } = this;
    const partial = cursor.eat("?");
    const subject = yield* descend(this.infix());
    const clauses: ClauseSyntax[] = [];
    cursor.expect("{");
    while (cursor.hasItem(clauses.length, "}")) {
      const binders: Binder[] = [];
      const pattern = this.pattern(binders);
      cursor.expect("=>");
      const mark = variables.mark;
      variables.declareTogether(binders);
      clauses.push({ pattern, body: yield* this.block(this.expression()) });
      variables.leave(mark);
    }
    return { kind: "match", subject, clauses, partial, span };
  }

  private pattern(binders: Binder[]): PatternSyntax {
    const { cursor } = this;
    const fields = () => cursor.list("(", () => this.pattern(binders), ")");
    if (cursor.sees("(")) return { kind: "tuple", fields: fields() };
    if (cursor.sees("%")) {
      const binder = this.binder();
      binders.push(binder);
      return { kind: "bind", binder };
    }
    const { name, span } = readName(cursor, "a pattern: a constructor, a tuple, a variable or _");
    return name === "_"
      ? { kind: "wildcard" }
      : { kind: "construct", name, fields: cursor.sees("(") ? fields() : [], span };
  }
}
