import { useEffect, useState } from "preact/hooks";
import type { Job, Reply } from "../protocol.js";
import { type Round, round } from "./session.js";

export interface Asked<A> {
  /** The last that came, which may be of an earlier round. */
  readonly value: A | undefined;
  readonly problem: string | undefined;
  readonly isFresh: boolean;
}

/** Asks a worker once for each round, and again when `key` changes. `ask` gives nothing where there is nothing to ask. */
export function useReply<A>(
  ask: (wanted: AbortSignal, job: Job) => Promise<Reply<A>> | undefined,
  key?: unknown,
): Asked<A> {
  const current = round.value;
  const [last, setLast] = useState<{ value?: A | undefined; problem?: string; of?: Round; key?: unknown }>({});
  useEffect(() => {
    let isMounted = true;
    // Leaving a view lets its call finish: to cut it short would cost the worker all that it has compiled.
    const reply = current && ask(current.wanted, current.job);
    if (!reply) setLast({});
    reply?.then((answer) => {
      if (!isMounted || round.peek() !== current) return;
      setLast(({ value }) => ({
        ...("value" in answer ? answer : { value, problem: answer.problem.message }),
        of: current,
        key,
      }));
    });
    return () => {
      isMounted = false;
    };
  }, [current, key]);
  const isCurrent = last.of === current && last.key === key;
  return {
    value: last.value,
    problem: isCurrent ? last.problem : undefined,
    isFresh: isCurrent && last.problem === undefined,
  };
}
