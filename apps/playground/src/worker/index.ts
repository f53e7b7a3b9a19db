import { ResiduaError } from "residua";
import type { Problem, Reply } from "../protocol.js";
import { ArgumentError } from "./arguments.js";
import * as inspector from "./inspector.js";
import * as runner from "./runner.js";

const methods = { ...inspector, ...runner };
export type Methods = typeof methods;

function problemOf(error: unknown): Problem {
  if (error instanceof ArgumentError) return { message: error.reason, argument: error.parameter };
  if (error instanceof ResiduaError) return { message: error.reason, span: error.span };
  // A file that has changed on disk since it was chosen, for one.
  if (error instanceof DOMException) return { message: error.message };
  return { message: `This is a fault in Residua: ${error}` };
}

async function answer(method: keyof Methods, args: unknown[]): Promise<Reply<unknown>> {
  try {
    return { value: await Reflect.apply(methods[method], undefined, args) };
  } catch (error) {
    return { problem: problemOf(error) };
  }
}

self.onmessage = async ({ data }) => self.postMessage(await answer(data.method, data.args));
self.postMessage("ready");
