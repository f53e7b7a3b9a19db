import { getSystemErrorMap } from "node:util";

export const EXIT = { badInput: 1, wrongCall: 2 } as const;

/** Ends the command with a message that is ready to print. */
export class Failure extends Error {
  constructor(
    message: string,
    readonly exitCode: number = EXIT.badInput,
  ) {
    super(message);
  }
}

/** Runs a file operation, and words its failure as other commands do. */
export function onFile<A>(path: string, work: () => A): A {
  try {
    return work();
  } catch (error) {
    const { errno, code, message } = error as NodeJS.ErrnoException;
    if (code === undefined) throw error;
    throw new Failure(`${path}: ${getSystemErrorMap().get(errno ?? 0)?.[1] ?? message}`);
  }
}
