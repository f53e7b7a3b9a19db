// The first mebibyte of memory belongs to the back end. The constants follow it, and then the workspace.
// Words that different threads write lie a pair of cache lines apart.
export const LINE_PAIR = 128;
export const MAX_THREADS = 256;

export const CONTROL = {
  aborted: 1024,
  threads: 1152,
  mayWait: 1156,
  lease: 1160,
  failed: 1164,
  alone: 1168,
  sleeping: 1280,
  seats: 1536,
  job: 65536,
} as const;

/** Offsets in a thread's seat, after its range of tasks. All of it lies in one cache line. */
export const SEAT = { pending: 8, job: 16, jobBytes: 48 } as const;

/** No program's data lies below this address, so an immediate up to it never leaves a negative rest. */
export const CONSTANTS_OFFSET = 1048576;

export const workspaceOffset = (constantBytes: number): number => CONSTANTS_OFFSET + Math.ceil(constantBytes / 64) * 64;
