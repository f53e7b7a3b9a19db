import { ResiduaError } from "../error.js";
import { builtin } from "../machine/platform.js";
import { showValue } from "../values/traverse.js";

/** A file's contents, or where to get them. In Node a string may be a path. */
export type FileSource = ArrayBufferLike | ArrayBufferView | Response | URL | string;

const tagOf = (value: unknown) => Object.prototype.toString.call(value).slice("[object ".length, -1);

async function bodyOf(response: Response): Promise<Uint8Array> {
  if (!response.ok) throw new Error(`${response.url} gave status ${response.status}`);
  return new Uint8Array(await response.arrayBuffer());
}

async function contentsOf(source: FileSource): Promise<Uint8Array> {
  const tag = tagOf(source);
  if (ArrayBuffer.isView(source)) return new Uint8Array(source.buffer, source.byteOffset, source.byteLength);
  if (tag.endsWith("ArrayBuffer")) return new Uint8Array(source as ArrayBuffer);
  if (tag === "Response") return bodyOf(source as Response);
  if (tag !== "String" && tag !== "URL")
    throw new Error(`expected bytes, a response or a URL, got ${showValue(source)}`);
  const [fs, place] = [builtin("node:fs"), String(source)];
  if (!fs || /^(https?|data|blob):/.test(place)) return bodyOf(await fetch(place));
  return fs.readFileSync(place.startsWith("file:") ? new URL(place) : place);
}

/** A bundler that writes a plain script leaves a module no address of its own. Its files then lie beside the page. */
function defaultPlace(name: string, beside: () => URL): URL | string {
  try {
    return beside();
  } catch {
    return name;
  }
}

const FILE_NAMES = { wasm: "model.wasm", weights: "weights.bin" } as const;

/** `beside` is where the file lies unless the caller says otherwise. */
export async function readFile(
  option: keyof typeof FILE_NAMES,
  given: FileSource | Promise<FileSource> | undefined,
  beside: () => URL,
): Promise<Uint8Array> {
  try {
    return await contentsOf((await given) ?? defaultPlace(FILE_NAMES[option], beside));
  } catch (error) {
    const advice = given ? "" : ` (pass its bytes or its URL as the option ${option})`;
    throw new ResiduaError(`${FILE_NAMES[option]} could not be read: ${(error as Error).message}${advice}`);
  }
}
