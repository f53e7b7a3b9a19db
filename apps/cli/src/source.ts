import { realpathSync, statSync } from "node:fs";
import { dirname, isAbsolute, relative, resolve, sep } from "node:path";
import { inspect } from "residua";
import { Failure, onFile } from "./failure.js";
import { decodeText, displayName, located, readBytes } from "./input.js";

/** The key of `ir_version`, with which every exporter starts a model, and no text starts. */
const FIRST_ONNX_BYTE = 0x08;

export interface SourceFile {
  readonly name: string;
  readonly source: string | Uint8Array;
  readonly externalData: Record<string, Uint8Array> | undefined;
}

function isInside(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way.split(sep)[0] !== ".." && !isAbsolute(way);
}

/** A model is not trusted to name files: neither a path nor a link may lead out of its folder. */
function readBeside(model: string, location: string): Uint8Array {
  const what = `${displayName(model)}: the external data ${JSON.stringify(location)}`;
  if (model === "-") throw new Failure(`${what} cannot be found beside standard input: give the model's path`);
  const outside = new Failure(`${what} lies outside the model's folder, and is not read`);
  const path = resolve(dirname(model), location.replaceAll("\\", "/"));
  if (!isInside(dirname(model), path)) throw outside;
  const real = onFile(what, () => realpathSync(path));
  // Download caches link both the model and its weights into one other folder.
  const folders = [realpathSync(dirname(model)), dirname(realpathSync(model))];
  if (!folders.some((folder) => isInside(folder, real))) throw outside;
  if (!statSync(real).isFile()) throw new Failure(`${what} is no regular file`);
  return readBytes(real);
}

/** Reads a program for `work`, and reports whatever the compiler refuses at its place in that program. */
export async function withSource(path: string, work: (file: SourceFile) => Promise<void> | void): Promise<void> {
  const [name, bytes] = [displayName(path), readBytes(path)];
  const text = /\.onnx$/i.test(path) || bytes[0] === FIRST_ONNX_BYTE ? undefined : decodeText(bytes);
  if (bytes.length === 0) throw new Failure(`${name}: the file is empty`);
  if (text && /^[^/]{0,8}(?!\s)[\uFFFD\p{Cc}]/u.test(text))
    throw new Failure(`${name}: this is neither Relay text nor an ONNX model`);
  try {
    if (text !== undefined) return await work({ name, source: text, externalData: undefined });
    const beside = inspect(bytes).externalFiles.map((location) => [location, readBeside(path, location)]);
    await work({ name, source: bytes, externalData: Object.fromEntries(beside) });
  } catch (error) {
    throw located(error, { file: name, source: text });
  }
}
