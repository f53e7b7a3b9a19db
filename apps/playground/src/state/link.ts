// A link is `#vVERSION:DATA`, the deflated JSON of a setup in base64url. A fragment is never sent to a server.
import { fromByteArray, toByteArray } from "base64-js";
import { deflateSync, inflateSync, strFromU8, strToU8 } from "fflate";
import type { Reply, Setup } from "../protocol.js";
import { FORMAT_VERSION, fromSaved, toSaved } from "./saved.js";

const MOST_BYTES = 1 << 20;
const LONGEST_DATA = 1 << 17;
const TOO_LARGE = { problem: { message: "The program is too large for a link." } };

export function encodeLink(setup: Setup): Reply<string> {
  const json = strToU8(JSON.stringify(toSaved(setup)));
  const data = fromByteArray(deflateSync(json, { level: 9 }))
    .replaceAll("+", "-")
    .replaceAll("/", "_")
    .replaceAll("=", "");
  return json.length >= MOST_BYTES || data.length > LONGEST_DATA ? TOO_LARGE : { value: `#v${FORMAT_VERSION}:${data}` };
}

/** Nothing where the fragment is no link. */
export function decodeLink(fragment: string): Reply<Setup> | undefined {
  const [, version, data = ""] = /^#v(\d{1,9})(?::|%3A)(.*)$/.exec(fragment) ?? [];
  if (version === undefined) return undefined;
  if (Number(version) !== FORMAT_VERSION)
    return {
      problem: { message: `This link is in format ${version}, and this playground reads format ${FORMAT_VERSION}.` },
    };
  if (data.length > LONGEST_DATA) return TOO_LARGE;
  try {
    const json = inflateSync(toByteArray(data.padEnd(Math.ceil(data.length / 4) * 4, "=")), {
      out: new Uint8Array(MOST_BYTES),
    });
    return { value: fromSaved(JSON.parse(strFromU8(json))) };
  } catch {
    return { problem: { message: "This link is damaged. Perhaps only a part of it was copied." } };
  }
}
