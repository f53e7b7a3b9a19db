import {
  bodiesOf,
  descend,
  forEachStatement,
  type LoopFunction,
  nodeCount,
  operandsOf,
  type Statement,
  type Work,
  withBodies,
} from "@residua/ir-core";

export type Body = readonly Statement[];
export type Loop = Extract<Statement, { kind: "for" }>;
export type Store = Extract<Statement, { kind: "store" }>;
export type Pass = (fn: LoopFunction) => LoopFunction;

export const hasBodies = ({ kind }: Statement): boolean =>
  kind === "for" || kind === "if" || kind === "block" || kind === "switch";

/** Whether `s` is still a loop after vectorisation and unrolling. */
export const isSlowLoop = (s: Statement): boolean => s.kind === "block" || (s.kind === "for" && s.mode === "serial");

export const same = <A>(value: A): A => value;

/** `s` with `rewrite` applied to each list nested in it. */
export function* mapBodies(s: Statement, rewrite: (body: Body) => Work<Body>): Work<Statement> {
  if (s.kind === "for") {
    const body = (yield rewrite(s.body)) as Body;
    return { kind: "for", variable: s.variable, start: s.start, end: s.end, mode: s.mode, body };
  }
  const bodies: Body[] = [];
  for (const body of bodiesOf(s)) bodies.push(body.length > 0 ? yield* descend(rewrite(body)) : body);
  return withBodies(s, bodies);
}

/** Whether `test` holds for a statement of `body`, at any depth. */
export function someStatement(body: Body, test: (s: Statement) => boolean): boolean {
  const pending = [body];
  for (let list = pending.pop(); list; list = pending.pop())
    for (let i = 0; i < list.length; i++) {
      const s = list[i]!;
      if (test(s)) return true;
      if (s.kind === "for") pending.push(s.body);
      else if (hasBodies(s)) for (const nested of bodiesOf(s)) pending.push(nested);
    }
  return false;
}

export function append(out: Statement[], body: Body): void {
  for (const s of body) out.push(s);
}

/** The statements and expression nodes in `body`. */
export function sizeOf(body: Body): number {
  let size = 0;
  forEachStatement(body, (s) => {
    size++;
    for (const e of operandsOf(s)) size += nodeCount(e);
  });
  return size;
}
