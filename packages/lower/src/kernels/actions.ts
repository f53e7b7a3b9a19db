// Turns the nests of a region into the steps that the host runs, joining those that can run band by band.
import { add, and, type Expr, extentsOf, int, ne, type Statement, StatementBuilder, TRUE } from "@residua/ir-core";
import { emitBands, scratchOf } from "./bands/emit.js";
import { type Group, groupEndingAt } from "./bands/group.js";
import type { KernelCompiler } from "./compiler.js";
import { scratchStride } from "./emit/tasks.js";
import { addressOf } from "./emit/tile.js";
import { times } from "./extent.js";
import { allAxes, type Buffer, factorsOf } from "./nest/nest.js";
import type { PlacedNest } from "./nest/place.js";
import type { Origin } from "./origins.js";
import type { KernelOptions, KernelSummary, Step } from "./region.js";
import { allocate } from "./storage.js";

export type Action =
  | {
      readonly kind: "nest";
      readonly placed: PlacedNest;
      readonly origins: readonly Origin[];
      /** Whether anything reads the result. */
      readonly guard: Expr;
      /** Whether the result may lie over an input, and if so whether there is then nothing to do. */
      readonly reuse?: "computes" | "copies" | undefined;
    }
  | {
      readonly kind: "statements";
      readonly statements: readonly Statement[];
      readonly buffers: readonly Buffer[];
      readonly kernel?: KernelSummary | undefined;
    };

type NestAction = Extract<Action, { kind: "nest" }>;

export interface Surroundings {
  readonly compiler: KernelCompiler;
  readonly options: KernelOptions;
  readonly outputs: readonly Buffer[];
  readonly filtersStream: boolean;
}

function stepOf(statements: readonly Statement[], buffers: readonly Buffer[], kernel?: KernelSummary): Step {
  const allocations = new Set(buffers.flatMap((buffer) => (buffer.kind === "allocation" ? [buffer.allocation] : [])));
  const inputs = new Set(buffers.flatMap((buffer) => (buffer.kind === "input" ? [buffer.input] : [])));
  return { statements, allocations: [...allocations], inputs: [...inputs], kernel };
}

const buffersOf = ({ nest }: PlacedNest) => [...nest.reads, nest.output].map((access) => access.buffer);
const operationsOf = ({ nest }: PlacedNest) => times(...extentsOf(allAxes(nest)), factorsOf(nest) ? 2 : 1);

function nestStep({ placed, origins, reuse, guard }: NestAction, { compiler, filtersStream }: Surroundings): Step {
  const { nest } = placed;
  const { statement, template, scratch } = compiler.compile(placed, { inPlace: reuse !== undefined, filtersStream });
  const code = new StatementBuilder();
  code.if(reuse === "copies" ? and(guard, ne(addressOf(nest.output), addressOf(nest.reads[0]!))) : guard, () =>
    code.emit(statement),
  );
  const kernel = { name: statement.name, template, origins, operations: operationsOf(placed) };
  return stepOf(code.statements, [...buffersOf(placed), ...(scratch ? [scratch] : [])], kernel);
}

function groupStep(group: Group, origins: readonly Origin[], { compiler, options }: Surroundings): Step {
  const { threads } = options.target;
  const nests = group.members.map((member) => member.placed);
  const scratch = allocate("uint8", [scratchStride(scratchOf(group, threads).bytes, options.target), int(threads)]);
  const statement = compiler.outline("bands", (kernel) =>
    emitBands(kernel, group, scratch.address, (band) => compiler.compile(band, { inTask: true }).statement),
  );
  const templates = nests.filter(({ nest }) => nest.reads.length > 0).map(({ orientation }) => orientation.template);
  const operations = nests.reduce<Expr>((sum, placed) => add(sum, operationsOf(placed)), int(0));
  const buffers = nests.flatMap(buffersOf).filter((buffer) => !group.windows.has(buffer));
  return stepOf([statement], [...buffers, scratch], {
    name: statement.name,
    template: templates.join(" + "),
    origins,
    operations,
  });
}

/** The group that each nest belongs to, if any. */
function findGroups(
  actions: readonly Action[],
  { compiler, options, outputs, filtersStream }: Surroundings,
): Map<PlacedNest, Group> {
  const readers = new Map<Buffer, (PlacedNest | undefined)[]>(outputs.map((buffer) => [buffer, [undefined]]));
  const writers = new Map<Buffer, (PlacedNest | undefined)[]>();
  const order = new Map<PlacedNest, number>();
  const note = (users: typeof readers, buffer: Buffer, user: PlacedNest | undefined) => {
    if (buffer.kind === "allocation" && !users.get(buffer)?.push(user)) users.set(buffer, [user]);
  };
  // A member runs when its group does, which must not be after something has overwritten an input that it reads.
  const overwritten = new Set(
    outputs.flatMap((buffer) => (buffer.kind === "allocation" ? [buffer.allocation.mayReuse] : [])),
  );
  for (const action of actions) {
    if (action.kind === "statements") {
      for (const buffer of action.buffers) for (const users of [readers, writers]) note(users, buffer, undefined);
      continue;
    }
    const { placed } = action;
    const { nest } = placed;
    const isMovable =
      !nest.ordering &&
      action.guard === TRUE &&
      !nest.reads.some(({ buffer }) => buffer.kind === "input" && overwritten.has(buffer.input)) &&
      !compiler.shortcutFor(placed, filtersStream);
    if (isMovable) order.set(placed, order.size);
    for (const read of nest.reads) note(readers, read.buffer, isMovable ? placed : undefined);
    note(writers, nest.output.buffer, isMovable ? placed : undefined);
  }
  const groups = new Map<PlacedNest, Group>();
  for (const placed of [...order.keys()].reverse()) {
    const group = groups.has(placed) ? undefined : groupEndingAt(placed, { readers, writers, order }, options.target);
    for (const member of group?.members ?? []) groups.set(member.placed, group!);
  }
  return groups;
}

export function stepsFor(actions: readonly Action[], surroundings: Surroundings): Step[] {
  const groups = surroundings.options.fusion ? findGroups(actions, surroundings) : new Map<PlacedNest, Group>();
  const origins = new Map<Group, Set<Origin>>();
  return actions.flatMap((action) => {
    if (action.kind === "statements") return [stepOf(action.statements, action.buffers, action.kernel)];
    const group = groups.get(action.placed);
    if (!group) return [nestStep(action, surroundings)];
    origins.set(group, new Set([...(origins.get(group) ?? []), ...action.origins]));
    return group.members.at(-1)!.placed === action.placed
      ? [groupStep(group, [...origins.get(group)!], surroundings)]
      : [];
  });
}
