import {
  binary,
  bodiesOf,
  cast,
  choice,
  descend,
  type Expr,
  forEachStatement,
  isFloat,
  isHalf,
  type LoopFunction,
  mapChildren,
  mapStatement,
  runWork,
  type Statement,
  StatementBuilder,
  someOperandPart,
  type Target,
  unary,
  uniformLiteral,
  type ValueType,
  type Work,
} from "@residua/ir-core";
import { Floats, type Routine } from "./floats.js";
import { HalfWidening } from "./halves.js";
import { MathLibrary, ROUTINES, type RoutineName } from "./library.js";
import { constantPower } from "./logarithm.js";

/** So short that a call would cost as much again. */
const SHORT_ROUTINES: ReadonlySet<RoutineName> = new Set(["exp", "sigmoid", "tanh", "erf"]);

const isMath = (e: Expr): boolean =>
  (e.kind === "unary" || e.kind === "binary") && isFloat(e.type) && (e.op in ROUTINES || e.op === "floorDiv");

const hasHalfType = ({ type }: ValueType): boolean => isHalf(type);
const isMissing = (e: Expr): boolean => e.type !== "index" && (isMath(e) || hasHalfType(e));

function uses(fn: LoopFunction, test: (e: Expr) => boolean): boolean {
  let found = fn.params.some(test);
  forEachStatement(fn.body, (s) => {
    found ||= someOperandPart(s, test) || (s.kind === "call" && s.results.some(test));
  });
  return found;
}

class Expansion {
  readonly library = new MathLibrary();

  constructor(private readonly target: Target) {}

  *body(statements: readonly Statement[]): Work<Statement[]> {
    const code = new StatementBuilder();
    for (const s of statements) {
      const expanded = new Map<readonly Statement[], Statement[]>();
      for (const nested of bodiesOf(s)) expanded.set(nested, yield* descend(this.body(nested)));
      code.emit(
        mapStatement(
          s,
          (e) => this.expr(e, code),
          (nested) => expanded.get(nested)!,
        ),
      );
    }
    return code.statements;
  }

  /** `code` takes statements that may run ahead of `e`. Under a guard there is no such place. */
  private expr(e: Expr, code: StatementBuilder | undefined): Expr {
    if (e.kind === "select" && e.lazy)
      return choice(
        this.expr(e.condition, code),
        this.expr(e.ifTrue, undefined),
        this.expr(e.ifFalse, undefined),
        true,
      );
    const node = mapChildren(e, (child) => this.expr(child, code));
    if (!isMath(node) || (node.kind !== "unary" && node.kind !== "binary")) return node;
    if (node.op === "floorDiv") return unary("floor", binary("div", node.a, node.b));
    const name = node.op as RoutineName;
    const format = node.type === "float64" ? "float64" : "float32";
    const args = (node.kind === "unary" ? [node.a] : [node.a, node.b]).map((arg) => cast(format, arg));
    const inline = code && this.inlineRoutine(name, node);
    if (!inline) return cast(node.type, this.library.call(name, format, args));
    const x = code.let("x", args[0]!);
    return cast(node.type, inline(new Floats(code, format, node.lanes), x, x));
  }

  private inlineRoutine(name: RoutineName, node: Expr): Routine | undefined {
    const exponent = node.kind === "binary" && name === "pow" ? uniformLiteral(node.b)?.value : undefined;
    if (exponent !== undefined) return constantPower(Number(exponent));
    const routine = ROUTINES[name];
    const pays = this.target.jit && node.lanes > 1 && node.type !== "float64" && SHORT_ROUTINES.has(name);
    return pays && typeof routine === "function" ? routine : undefined;
  }
}

function* widened(halves: HalfWidening, statements: readonly Statement[]): Work<Statement[]> {
  const result: Statement[] = [];
  for (const s of statements) {
    const done = new Map<readonly Statement[], Statement[]>();
    for (const nested of bodiesOf(s)) done.set(nested, yield* descend(widened(halves, nested)));
    result.push(
      halves.statement(
        s,
        mapStatement(s, halves.expr, (nested) => done.get(nested)!),
      ),
    );
  }
  return result;
}

/** Replaces the float operations and types that no machine has by plain arithmetic, and adds the functions that this takes. */
export function expandMath(functions: readonly LoopFunction[], target: Target): LoopFunction[] {
  const expansion = new Expansion(target);
  const halves = new HalfWidening();
  const expanded = functions.map((fn) => {
    if (!uses(fn, isMissing) && !fn.results.some(hasHalfType)) return fn;
    const body = runWork(expansion.body(fn.body));
    return { ...fn, ...halves.signature(fn), body: uses(fn, hasHalfType) ? runWork(widened(halves, body)) : body };
  });
  return [...expansion.library.functions.values(), ...halves.functions.values(), ...expanded];
}
