import { refuse } from "../../diagnostic.js";
import { didYouMean } from "../../did-you-mean.js";
import type { Cursor, TextSpan } from "./cursor.js";
import type { Binder, GraphNode, Syntax } from "./syntax.js";

/** Frameworks leave dots, slashes, hyphens and colons in the names of a model's parameters. */
const VARIABLE = /[\p{L}\p{N}_]+(?:(?:[./-]|::|:(?=\d))[\p{L}\p{N}_]+)*/uy;
const LAST_PART = /(?:[./-]|::?)[^./:-]*$/;

/** Reads `%name` or `%"any name"`. */
export function readVariableName(cursor: Cursor): { name: string; span: TextSpan } {
  if (!cursor.sees("%")) cursor.expected("a variable, such as %x");
  const span = cursor.span();
  if (cursor.sees('%"')) {
    cursor.advance(1);
    const name = cursor.quotedName();
    return { name, span: { ...span, length: name.length + 3 } };
  }
  const name = cursor.peek(VARIABLE, 1) ?? refuse("expected a name after '%'", span);
  cursor.advance(name.length + 1);
  return { name, span: { ...span, length: name.length + 1 } };
}

export function checkDistinct(binders: readonly Binder[]): void {
  const seen = new Set<string>();
  for (const { name, span } of binders) {
    if (seen.has(name) && name !== "_") refuse(`%${name} is bound twice here`, span);
    seen.add(name);
  }
}

/** The local variables and graph names that are in scope as the parser goes. */
export class Variables {
  private readonly locals = new Map<string, Binder>();
  private readonly shadowed: [name: string, outer: Binder | undefined][] = [];
  private readonly graph = new Map<string, GraphNode>();
  private longestName = 0;

  /** What to pass to `leave` in order to end the scope of all that is declared from now on. */
  get mark(): number {
    return this.shadowed.length;
  }

  declare(binder: Binder): void {
    this.shadowed.push([binder.name, this.locals.get(binder.name)]);
    this.locals.set(binder.name, binder);
    this.longestName = Math.max(this.longestName, binder.name.length);
  }

  /** Declares the variables of one parameter list or pattern. */
  declareTogether(binders: readonly Binder[]): void {
    checkDistinct(binders);
    for (const binder of binders) this.declare(binder);
  }

  leave(mark: number): void {
    while (this.shadowed.length > mark) {
      const [name, outer] = this.shadowed.pop()!;
      if (outer) this.locals.set(name, outer);
      else this.locals.delete(name);
    }
  }

  /** A graph name lasts to the end of the file, or until it is bound again. */
  name(digits: string, node: GraphNode): void {
    this.graph.set(digits, node);
    this.longestName = Math.max(this.longestName, digits.length);
  }

  /** Reads the longest name that is in scope, so that `%n-1` and `%t.0` split where they should. */
  use(cursor: Cursor): Syntax {
    const written = cursor.peek(VARIABLE, 1);
    if (written === undefined) {
      const { name, span } = readVariableName(cursor);
      return this.find(name, span) ?? this.unknown(name, span);
    }
    // Cut short, it is still longer than any name, and a long `%n-1-1-...` is not shortened a part at a time.
    for (let name = written.slice(0, this.longestName + 2); ; name = name.replace(LAST_PART, "")) {
      const found = this.find(name, cursor.span(name.length + 1));
      if (found) {
        cursor.advance(name.length + 1);
        return found;
      }
      if (!LAST_PART.test(name)) return this.unknown(written, cursor.span(written.length + 1));
    }
  }

  private find(name: string, span: TextSpan): Syntax | undefined {
    const binder = this.locals.get(name);
    if (binder) return { kind: "variable", binder, span };
    const node = this.graph.get(name);
    return node && { kind: "graph", node, span };
  }

  private unknown(name: string, span: TextSpan): never {
    if (/^\d+$/.test(name)) refuse(`%${name} is used before its binding`, span);
    return refuse(`%${name} is not in scope${didYouMean(name, this.locals.keys(), "%")}`, span);
  }
}
