/** `make`, but with its result kept for as long as the id stays the same. */
export function keepingLatest<Input extends { readonly id: string }, A>(
  make: (input: Input) => Promise<A>,
  release?: (old: A) => void,
): (input: Input) => Promise<A> {
  let latest: { readonly id: string; readonly value: A } | undefined;
  return async (input) => {
    if (latest?.id === input.id) return latest.value;
    if (latest) release?.(latest.value);
    latest = undefined;
    latest = { id: input.id, value: await make(input) };
    return latest.value;
  };
}
