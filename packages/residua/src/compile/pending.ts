// Stand-ins for packages that are still to land. Each goes when its import can point at the real thing.
import { ResiduaError } from "@residua/runtime";

const pending =
  (name: string) =>
  (..._: unknown[]): never => {
    throw new ResiduaError(`${name} is not available yet`);
  };

export const [readOnnx, importOnnx] = [pending("ONNX"), pending("ONNX")];
