// The form in which a setup is kept, in drafts and in links. Files are left out.
import { type Setup, SWITCHES, type Switch } from "../protocol.js";

export const FORMAT_VERSION = 1;

export function toSaved({ program, args, off, fixShapes }: Setup): Setup {
  const kept = Object.entries(args).map(([name, { type, text, constant }]) => [name, { type, text, constant }]);
  return { program, args: Object.fromEntries(kept), off, fixShapes };
}

/** Takes nothing on trust: a link may come from anyone. */
export function fromSaved(saved: unknown): Setup {
  const { program, args, off, fixShapes } = Object(saved) as Record<string, unknown>;
  if (typeof program !== "string") throw new Error("there is no program");
  const entries = Object.entries(Object(args)).map(([name, argument]) => {
    const { type, text, constant } = Object(argument) as Record<string, unknown>;
    return [
      name,
      { type: String(type), text: typeof text === "string" ? text : undefined, constant: constant === true },
    ];
  });
  return {
    program,
    args: Object.fromEntries(entries),
    off: (Object.keys(SWITCHES) as Switch[]).filter((name) => Array.isArray(off) && off.includes(name)),
    fixShapes: fixShapes === true,
  };
}
