// GCC remarks on any parameter that is wider than the machine's registers, and no pragma stops it. So where code for
// wide vectors is compiled without the flags for them, macros put such parameters in structures. Elsewhere they vanish.

export interface Parameter {
  readonly name: string;
  readonly declaration: string;
  /** Its type, if it is a vector of more than 16 bytes. */
  readonly wideType?: string | undefined;
}

export interface Callable {
  /** The function's name and parameters. */
  readonly declarator: string;
  /** The first line of its body, or nothing. */
  readonly opening: string;
  /** What must come before its calls, if anything. */
  readonly macro?: string;
}

export const boxMacros = (
  widestBytes: number,
): string => `/* These keep GCC from remarking on vectors that are wider than the registers it was told of. */
#if (defined(__x86_64__) || defined(__i386__)) && !defined(__clang__) && !defined(${widestBytes > 32 ? "__AVX512F__" : "__AVX__"})
#define WIDE(type, name) box_##type name##_box
#define UNBOX(type, name) const type name = name##_box.value;
#define BOX(type, vector) (box_##type){vector}
#else
#define WIDE(type, name) type name
#define UNBOX(type, name)
#define BOX(type, vector) vector
#endif`;

export function callable(name: string, params: readonly Parameter[]): Callable {
  const list = params.map((p) => (p.wideType ? `WIDE(${p.wideType}, ${p.name})` : p.declaration)).join(", ");
  const wide = params.filter(({ wideType }) => wideType);
  if (wide.length === 0) return { declarator: `${name}(${list || "void"})`, opening: "" };
  const args = params.map((p) => (p.wideType ? `BOX(${p.wideType}, ${p.name})` : p.name));
  return {
    declarator: `(${name})(${list})`,
    opening: `  ${wide.map((p) => `UNBOX(${p.wideType}, ${p.name})`).join(" ")}\n`,
    macro: `#define ${name}(${params.map((p) => p.name).join(", ")}) ${name}(${args.join(", ")})`,
  };
}
