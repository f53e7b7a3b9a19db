import { showShape, type TensorSignature } from "@residua/runtime";

export const utf8 = (text: string): Uint8Array<ArrayBuffer> => new TextEncoder().encode(text);

/** As `float32[n, 3]`. The names of sizes are the user's text. */
export const showTensor = ({ dtype, shape }: TensorSignature): string => `${dtype}${showShape(shape)}`;

/** Text that can stand in a block comment of C or JavaScript, on one line, without ending it or making a trigraph. */
export const inComment = (text: string): string => text.replace(/[^ -~]|[*\\<]|\?(?=\?)/g, "_");

/** The letters and digits of a user's name, with underscores for the rest. It begins with a letter. */
export function identifier(name: string, stem: string): string {
  const words = (name.match(/[A-Za-z0-9]+/g) ?? []).join("_").slice(0, 60);
  return /^[A-Za-z]/.test(words) ? words : [stem, words].filter(Boolean).join("_");
}
