import source from "./load.js?minified";

export { type Manifest, stampOf, WEIGHTS_HEADER_BYTES } from "./format.js";
export { packWeights } from "./packing.js";
export { encodePlaces } from "./relax.js";

/** A script that declares `runtime`, an object with the exports of load.ts. Each built model carries a copy. */
export const LOADER_SOURCE: string = source;
