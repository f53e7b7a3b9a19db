import { emitC } from "@residua/codegen-c";
import { joinBytes } from "@residua/ir-core";
import { ResiduaError, stampOf } from "@residua/runtime";
import { nativeCpu } from "#native";
import type { Compilation } from "../../compile/compilation.js";
import { type Cpu, targetFor } from "../../native/cpus.js";
import { threadsUsedBy } from "../../native/thread-pool-source.js";
import type { Build } from "../build.js";
import { utf8 } from "../text.js";
import { constantsOf, fingerprintOf, weightsFile } from "../weights.js";
import { entrySource } from "./entry-source.js";
import { example } from "./example.js";
import { header } from "./header.js";
import { interfaceOf } from "./interface.js";
import { literalOf } from "./spelling.js";
import { tables } from "./tables.js";
import { transferSource } from "./transfer-source.js";

export interface CSettings {
  readonly threads: number;
  readonly cpu: string;
  readonly prefix: string;
  readonly embedWeights: boolean;
}

const OPENING = `/* A model built by Residua. model.h describes it. The compiled program comes first, and then what calls it. */
#include "model.h"

#include <string.h>

#if defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "The weights and the records are little-endian."
#endif
#pragma GCC diagnostic ignored "-Woverlength-strings"
`;

function cpuFor(name: string): Cpu {
  if (name !== "native") return nativeCpu(name);
  try {
    return { ...nativeCpu(), flags: ["-march=native"] };
  } catch (error) {
    if (!(error instanceof ResiduaError)) throw error;
    throw new ResiduaError(`name a cpu to build for, since this machine's cannot be found out: ${error.message}`);
  }
}

export function buildC(compilation: Compilation, settings: CSettings): Build {
  const { prefix, embedWeights } = settings;
  const cpu = cpuFor(settings.cpu);
  const lowered = compilation.lower(targetFor(cpu, settings.threads));
  const { program, description } = lowered;
  const code = utf8(emitC(program, { internal: true }));
  const constants = constantsOf(lowered);
  const fingerprint = fingerprintOf(code, constants);
  const weights = weightsFile(fingerprint, constants);
  const plan = {
    api: interfaceOf(description.signature, prefix),
    description,
    threads: threadsUsedBy(program),
    flags: [...cpu.flags, "-ffp-contract=fast"],
    weightsBytes: weights.length,
    embedWeights,
  };
  const data = embedWeights
    ? [utf8("static _Alignas(64) const char WEIGHTS[] =\n"), literalOf(constants)]
    : [utf8("/* How weights.bin begins. */\nstatic const char STAMP[] = "), literalOf(stampOf(fingerprint))];
  const calling = [";", tables(plan), transferSource(), entrySource(plan)].join("\n\n");
  const files = new Map([
    ["model.c", joinBytes([utf8(`${OPENING}\n`), code, utf8("\n"), ...data, utf8(calling)])],
    ["model.h", utf8(header(plan))],
    ["example.c", utf8(example(plan))],
  ]);
  if (!embedWeights) files.set("weights.bin", weights);
  return { files, flags: plan.flags };
}
