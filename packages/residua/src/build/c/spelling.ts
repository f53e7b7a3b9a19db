import { Names } from "@residua/ir-core";
import type { DType } from "@residua/runtime";
import { identifier, utf8 } from "../text.js";

/** The keywords of C and C++, and the macros in small letters that their libraries define. */
const RESERVED = `alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t
class co_await co_return co_yield compl complex concept const const_cast consteval constexpr constinit continue decltype
default delete do double dynamic_cast else enum errno explicit export extern false far float for friend goto i386 if
imaginary inline int int8_t int16_t int32_t int64_t interface linux long mutable namespace near new noexcept noreturn not
not_eq nullptr operator or or_eq private protected public register reinterpret_cast requires restrict return
sched_priority short signed size_t sizeof small static static_assert static_cast stderr stdin stdout struct switch
template this thread_local throw true try typedef typeid typename typeof typeof_unqual uint8_t uint16_t uint32_t uint64_t
union unix unsigned using virtual void volatile wchar_t while xor xor_eq`;

/** Distinct names for the members of one structure. Small letters keep them clear of nearly every macro. */
export function memberNames(names: readonly string[], stem: string): string[] {
  const [reserved, given] = [new Set(RESERVED.split(/\s/)), new Names()];
  const plain = names.map((name) => identifier(name, stem).toLowerCase());
  return plain.map((name) => given.fresh(reserved.has(name) ? `${name}_${stem}` : name));
}

export function elementType(dtype: DType): string {
  if (dtype === "float32" || dtype === "float64") return dtype === "float32" ? "float" : "double";
  return dtype === "bool" ? dtype : dtype.endsWith("float16") ? "uint16_t" : `${dtype}_t`;
}

const [QUOTE, BACKSLASH, ZERO] = [0x22, 0x5c, 0x30];
const isPlain = (byte: number) => byte >= 0x20 && byte < 0x7f && byte !== QUOTE && byte !== BACKSLASH && byte !== 0x3f;

/** A string literal of any bytes, broken into lines. It is bytes itself, since weights can outgrow a string. */
export function literalOf(bytes: Uint8Array, perLine = 4096): Uint8Array {
  const text = new Uint8Array(4 * bytes.length + 3 * Math.ceil(bytes.length / perLine) + 2);
  let length = 0;
  text[length++] = QUOTE;
  for (let i = 0; i < bytes.length; i++) {
    const byte = bytes[i]!;
    if (i > 0 && i % perLine === 0) for (const mark of [QUOTE, 0x0a, QUOTE]) text[length++] = mark;
    if (isPlain(byte)) text[length++] = byte;
    else {
      text[length++] = BACKSLASH;
      for (let shift = 6; shift >= 0; shift -= 3) text[length++] = ZERO + ((byte >> shift) & 7);
    }
  }
  text[length++] = QUOTE;
  return text.subarray(0, length);
}

export const quoted = (text: string): string => new TextDecoder().decode(literalOf(utf8(text)));
