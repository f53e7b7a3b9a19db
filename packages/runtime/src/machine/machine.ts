/** A loaded loop program and its memory, on any target. */
export interface Machine {
  /** All usable memory. Growth replaces it with a longer view, and views made before stay valid. */
  readonly bytes: Uint8Array;
  readonly constantsOffset: number;
  readonly workspaceOffset: number;
  /** Added to an offset in `bytes`, it gives the address that compiled code uses. */
  readonly base: number;
  /** How many threads really share the work: fewer than were asked for where the platform has none to give. */
  readonly threads: number;
  /** An exported function, which gives false if it aborts. */
  entry(name: string): () => boolean;
  /** Whether the first `bytes` of the workspace could be made usable. */
  reserve(bytes: number): boolean;
  /** Frees the memory. Entries must not be called afterwards. */
  dispose(): void;
}
