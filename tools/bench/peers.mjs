import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const PEER_VERSION = "1.31.1";
export const PEERS = { wasm: "onnxruntime-web", c: "onnxruntime-node" };
const TOLERANCE = 1e-3;

/** The folder that the peers are in. They are installed on first use, outside the workspace's own dependencies. */
export function installPeers() {
  const cache = fileURLToPath(new URL("node_modules/.cache", import.meta.url));
  mkdirSync(cache, { recursive: true });
  if (!existsSync(join(cache, "node_modules"))) {
    const packages = Object.values(PEERS).map((name) => `${name}@${PEER_VERSION}`);
    execFileSync("npm", ["install", "--prefix", cache, "--ignore-scripts", ...packages], { stdio: ["ignore", 2, 2] });
  }
  return cache;
}

export function checkAgreement(what, ours, peer) {
  const limit = TOLERANCE * Math.max(...peer.output.map(Math.abs));
  if (!peer.output.every((value, i) => Math.abs(value - ours.output[i]) <= limit))
    throw new Error(`${what} differs from ONNX Runtime's result`);
}
