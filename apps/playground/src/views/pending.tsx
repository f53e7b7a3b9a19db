import type { ComponentChildren, JSX } from "preact";
import type { Asked } from "../state/use-reply.js";

interface Props<A> {
  readonly asked: Asked<A>;
  readonly children: (value: A) => ComponentChildren;
}

/** An answer, which stays in view but fades while a newer one is awaited or cannot be had. */
export function Pending<A>({ asked: { value, problem, isFresh }, children }: Props<A>): JSX.Element {
  if (value === undefined) return <p class={`hint empty ${problem ? "" : "working"}`}>{problem ?? "Working…"}</p>;
  return (
    <div class={`answer ${isFresh ? "" : "stale"}`} aria-busy={!isFresh && !problem}>
      {children(value)}
    </div>
  );
}
