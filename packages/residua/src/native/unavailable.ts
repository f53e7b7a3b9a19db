// What `#native` is outside Node.
import { ResiduaError } from "@residua/runtime";
import { cpuNamed, targetFor } from "./cpus.js";
import type * as Native from "./index.js";

function unavailable(): never {
  throw new ResiduaError('the target "c" runs only in Node: here, use the target "wasm"');
}

/** There is no asking, so C that is built here is for any machine. */
export const nativeCpu: typeof Native.nativeCpu = () => cpuNamed("generic");
export const nativeTarget: typeof Native.nativeTarget = ({ threads }) => targetFor(nativeCpu(), threads);
export const watchHeap: typeof Native.watchHeap = () => () => false;
export const createNativeMachine: typeof Native.createNativeMachine = unavailable;
export const loadNativeMachine: typeof Native.loadNativeMachine = async () => unavailable();
