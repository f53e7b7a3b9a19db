/** How loosely a piece of text binds. Whatever is `loose` is bracketed inside any other operator. */
export const Binding = { postfix: 0, prefix: 1, product: 2, sum: 3, loose: 4 } as const;

export interface Code {
  readonly text: string;
  readonly binding: number;
}

export const atom = (text: string): Code => ({ text, binding: Binding.postfix });
export const within = (code: Code, binding: number): string => (code.binding > binding ? `(${code.text})` : code.text);
export const invoke = (name: string, ...args: Code[]): Code => atom(`${name}(${args.map((a) => a.text).join(", ")})`);
export const subscript = (array: Code, index: string): Code => atom(`${within(array, Binding.postfix)}[${index}]`);

export function prefixed(sign: string, operand: Code): Code {
  return { text: sign + within(operand, sign === "-" ? Binding.postfix : Binding.prefix), binding: Binding.prefix };
}

export const converted = (type: string, operand: Code): Code => prefixed(`(${type})`, operand);

export function infix(a: Code, sign: string, b: Code): Code {
  const binding = "*/%".includes(sign) ? Binding.product : "+-".includes(sign) ? Binding.sum : Binding.loose;
  // Compilers warn of arithmetic beside a shift or a bitwise operator, and of `!` beside any, unless it is bracketed.
  const tightest = /^([&|^]|<<|>>)$/.test(sign) ? Binding.prefix : Binding.sum;
  const left = a.text.startsWith("!") ? `(${a.text})` : within(a, Math.min(binding, tightest));
  return { text: `${left} ${sign} ${within(b, Math.min(binding - 1, tightest))}`, binding };
}

export function conditional(condition: Code, ifTrue: Code, ifFalse: Code): Code {
  const [a, b, c] = [condition, ifTrue, ifFalse].map((part) => within(part, Binding.sum));
  return { text: `${a} ? ${b} : ${c}`, binding: Binding.loose };
}
