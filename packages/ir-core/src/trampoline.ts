/**
 * A recursive computation that uses no call stack. Write it as a generator, and recurse with
 * `yield* descend(work(child))`. A bare `yield* helper()` is cheaper, and right where it cannot recurse without bound.
 */
export type Work<A> = Generator<Work<unknown>, A, unknown>;

export function* descend<A>(work: Work<A>): Work<A> {
  return (yield work) as A;
}

/** An exception abandons the whole computation: it does not pass through the `catch` clauses of suspended callers. */
export function runWork<A>(work: Work<A>): A {
  const stack: Work<unknown>[] = [work];
  let answer: unknown;
  while (stack.length > 0) {
    const step = stack[stack.length - 1]!.next(answer);
    answer = step.done ? step.value : undefined;
    if (step.done) stack.pop();
    else stack.push(step.value);
  }
  return answer as A;
}
