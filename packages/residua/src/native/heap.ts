import { node } from "./node-modules.js";

/** V8 collects before garbage has taken half of the room that its heap has left, so growth past this share is live. */
const MOST_OF_THE_ROOM = 0.75;

/** Gives a test of whether the heap has since grown so far that the process would soon be ended. */
export function watchHeap(): () => boolean {
  let least = Number.POSITIVE_INFINITY;
  return () => {
    const { used_heap_size: used, heap_size_limit: limit } = node("v8").getHeapStatistics();
    least = Math.min(least, used);
    return used - least > MOST_OF_THE_ROOM * (limit - least);
  };
}
