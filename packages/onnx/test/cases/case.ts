import type { DType, TensorValue } from "@residua/ir-core";
import { type Attributes, type Build, type Builder, scalar } from "../models.js";

export interface Case {
  readonly name: string;
  readonly opset: number;
  readonly build: Build;
}

export const at = (opset: number, builds: Record<string, Build>): Case[] =>
  Object.entries(builds).map(([name, build]) => ({ name, opset, build }));
export const each = (names: string, build: (g: Builder, name: string) => ReturnType<Build>): Record<string, Build> =>
  Object.fromEntries(names.split(" ").map((name) => [name, (g: Builder) => build(g, name)]));

export const image = (g: Builder, channels = 1): string => g.input(["n", channels, "h", "w"]);
export const rows = (g: Builder, dtype?: DType): string => g.input(["n", "w"], dtype);
export const int = (value: number): TensorValue => scalar(value, "int64");
export const STRIDED: Attributes = { kernel_shape: [3, 2], strides: [2, 2], pads: [1, 0, 1, 0] };
