// What `#native` is outside Node.
import { ResiduaError } from "@residua/runtime";
import { cpuName, cpuNamed } from "./cpus.js";
import type * as Native from "./index.js";

function unavailable(): never {
  throw new ResiduaError('the target "c" runs only in Node: here, use the target "wasm"');
}

export const watchHeap: typeof Native.watchHeap = () => () => false;
/** There is no asking, so unless a family is named, C that is written here is for any machine. */
export const nativeCpu: typeof Native.nativeCpu = (name = "native") =>
  cpuNamed(name === "native" ? "generic" : cpuName(name));
export const createNativeMachine: typeof Native.createNativeMachine = unavailable;
export const loadNativeMachine: typeof Native.loadNativeMachine = async () => unavailable();
