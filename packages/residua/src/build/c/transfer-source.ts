import { ALIGNMENT, HEADER, IMMORTAL, MOST_TENSOR_BYTES, RECORD, SLOT_BYTES } from "@residua/runtime";
import { MAX_DEPTH } from "./plan.js";

const constants = (stem: string, values: Readonly<Record<string, number>>) =>
  Object.entries(values)
    .map(([name, value]) => `  ${stem}_${name.replace(/[A-Z]/g, "_$&").toUpperCase()} = ${value},`)
    .join("\n");

/** Moves values between the structures of model.h and records, as the tables say. It is the same for every model. */
export const transferSource = (): string => `enum {
${constants("HEADER", HEADER)}
${constants("RECORD", RECORD)}
  SLOT = ${SLOT_BYTES},
  ALIGNMENT = ${ALIGNMENT},
  IMMORTAL = ${IMMORTAL},
  MAX_DEPTH = ${MAX_DEPTH},
  MOST_TENSOR_BYTES = ${MOST_TENSOR_BYTES}
};

typedef struct { const void *data; int64_t shape[1]; } shaped_tensor;

/* One walk over the inputs or the outputs. It claims memory from the workspace, upwards from end. */
typedef struct {
  char *workspace;
  size_t end, capacity;
  bool writes;
  /* The part of the workspace, from first on, that inputs lie in. */
  size_t first, lowest, highest;
  int64_t sizes[SIZES + 1];
  bool exhausted;
  const char *mismatch;
} transfer;

static int64_t load_slot(const char *at) {
  int64_t value;
  memcpy(&value, at, sizeof value);
  return value;
}

static const char *load_address(const char *at) { return (const char *)(uintptr_t)load_slot(at); }

static const char *load_pointer(const char *at) {
  const char *pointer;
  memcpy(&pointer, at, sizeof pointer);
  return pointer;
}

static void put(transfer *t, size_t at, const void *from, size_t bytes) {
  if (t->writes && !t->exhausted && bytes > 0) memcpy(t->workspace + at, from, bytes);
}

static void put_slot(transfer *t, size_t at, int64_t value) { put(t, at, &value, sizeof value); }
static void put_address(transfer *t, size_t at, size_t to) { put_slot(t, at, (int64_t)(uintptr_t)(t->workspace + to)); }
static size_t align_up(size_t at, size_t alignment) { return (at + alignment - 1) / alignment * alignment; }

static size_t claim(transfer *t, size_t bytes, size_t alignment) {
  size_t at = align_up(t->end, alignment);
  if (at > t->capacity || bytes > t->capacity - at) t->exhausted = true;
  if (t->exhausted) return 0;
  t->end = at + bytes;
  return at;
}

static bool refuse(transfer *t, const field *f) {
  t->mismatch = f->mismatch;
  return false;
}

static void note_source(transfer *t, const void *source, size_t bytes) {
  size_t at = (uintptr_t)source - (uintptr_t)t->workspace;
  if (at < t->first || at >= t->capacity) return;
  if (at < t->lowest) t->lowest = at;
  if (at + bytes > t->highest) t->highest = at + bytes;
}

static size_t put_record(transfer *t, size_t slot, size_t slots, int tag) {
  size_t at = claim(t, RECORD_SLOTS + slots * SLOT, SLOT);
  const int32_t bookkeeping[4] = {IMMORTAL, tag, 0, 0};
  put(t, at + RECORD_COUNT, bookkeeping, sizeof bookkeeping);
  put_address(t, slot, at);
  return at;
}

static bool extent_fits(transfer *t, int64_t extent, int64_t expected) {
  if (extent < 0 || extent > INT32_MAX) return false;
  if (expected >= OPEN) return expected == OPEN || extent == expected;
  int64_t *size = &t->sizes[FIRST_SIZE - expected];
  if (*size < 0) *size = extent;
  return *size == extent;
}

static bool put_tensor(transfer *t, size_t slot, const field *f, const char *member) {
  size_t record = put_record(t, slot, 1 + f->rank, 0);
  double bytes = (double)f->width;
  for (size_t axis = 0; axis < f->rank; axis++) {
    int64_t expected = EXTENTS[f->first + axis];
    int64_t extent = f->kind == FIXED_TENSOR ? expected : load_slot(member + offsetof(shaped_tensor, shape) + axis * SLOT);
    if (!extent_fits(t, extent, expected)) return refuse(t, f);
    put_slot(t, record + RECORD_EXTENTS + axis * SLOT, extent);
    bytes = extent == 0 ? 0 : bytes * (double)extent;
  }
  const char *data = load_pointer(member);
  if (bytes > (double)MOST_TENSOR_BYTES || (!data && bytes > 0)) return refuse(t, f);
  size_t elements = claim(t, (size_t)bytes, ALIGNMENT);
  note_source(t, data, (size_t)bytes);
  put(t, elements, data, (size_t)bytes);
  put_address(t, record + RECORD_ELEMENTS, elements);
  return true;
}

/* The last data value among the fields of l, which a walk follows in a loop: so a list takes no stack. */
static const field *last_data(const layout *l) {
  for (size_t i = l->fields; i-- > 0;)
    if (FIELDS[l->first_field + i].kind == DATA) return &FIELDS[l->first_field + i];
  return NULL;
}

static bool put_data(transfer *t, size_t slot, const field *f, const char *node, int depth);

static bool put_fields(transfer *t, size_t record, const layout *l, const char *source, const field *skipped, int depth) {
  for (size_t i = 0; i < l->fields; i++) {
    const field *f = &FIELDS[l->first_field + i];
    const char *member = source + f->member;
    if (f->kind == SCALAR) put(t, record + f->slot, member, f->width);
    else if (f->kind != DATA) {
      if (!put_tensor(t, record + f->slot, f, member)) return false;
    } else if (f != skipped && !put_data(t, record + f->slot, f, load_pointer(member), depth + 1)) return false;
  }
  return !t->exhausted;
}

static bool put_data(transfer *t, size_t slot, const field *f, const char *node, int depth) {
  for (;;) {
    const data_type *type = &DATA_TYPES[f->first];
    int tag = -1;
    if (node) memcpy(&tag, node, sizeof tag);
    if (tag < 0 || (size_t)tag >= type->constructors || depth > MAX_DEPTH) return refuse(t, f);
    const layout *l = &LAYOUTS[type->first_layout + (size_t)tag];
    size_t record = put_record(t, slot, l->fields, tag);
    note_source(t, node, type->bytes);
    f = last_data(l);
    if (!put_fields(t, record, l, node, f, depth)) return false;
    if (!f) return true;
    slot = record + f->slot;
    node = load_pointer(node + f->member);
  }
}

static bool put_inputs(transfer *t, const void *inputs) {
  const layout *l = &LAYOUTS[INPUTS];
  for (size_t i = 0; i <= SIZES; i++) t->sizes[i] = -1;
  size_t record = put_record(t, HEADER_ARGUMENTS, l->fields + SIZES, 0);
  if (!put_fields(t, record, l, inputs, NULL, 0)) return false;
  /* A size that only the items of an empty list have is never used. */
  for (size_t i = 0; i != SIZES; i++)
    put_slot(t, record + RECORD_SLOTS + (l->fields + i) * SLOT, t->sizes[i] < 0 ? 0 : t->sizes[i]);
  t->end = align_up(t->end, ALIGNMENT);
  return true;
}

/* Measures the inputs, and then copies them to where they overwrite none that is an output of the run before. */
static bool place_inputs(transfer *t, const void *inputs) {
  t->first = t->end;
  t->lowest = t->capacity;
  if (!put_inputs(t, inputs)) return false;
  t->end = t->end <= t->lowest ? t->first : align_up(t->end > t->highest ? t->end : t->highest, ALIGNMENT);
  t->writes = true;
  if (!put_inputs(t, inputs)) return false;
  put_slot(t, HEADER_HEAP_START, (int64_t)t->end);
  put_slot(t, HEADER_HEAP_END, (int64_t)t->end);
  return true;
}

static bool get_tensor(transfer *t, char *member, const field *f, const char *record) {
  const char *data = load_address(record + RECORD_ELEMENTS);
  memcpy(member, &data, sizeof data);
  for (size_t axis = 0; axis < f->rank; axis++) {
    int64_t extent = load_slot(record + RECORD_EXTENTS + axis * SLOT), expected = EXTENTS[f->first + axis];
    if (expected >= 0 && extent != expected) return refuse(t, f);
    if (f->kind == SHAPED_TENSOR) memcpy(member + offsetof(shaped_tensor, shape) + axis * SLOT, &extent, sizeof extent);
  }
  return true;
}

static bool get_data(transfer *t, char *member, const field *f, const char *record, int depth);

static bool get_fields(transfer *t, char *target, const layout *l, const char *record, const field *skipped, int depth) {
  for (size_t i = 0; i < l->fields; i++) {
    const field *f = &FIELDS[l->first_field + i];
    char *member = target + f->member;
    if (f->kind == SCALAR) memcpy(member, record + f->slot, f->width);
    else if (f->kind != DATA) {
      if (!get_tensor(t, member, f, load_address(record + f->slot))) return false;
    } else if (f != skipped && !get_data(t, member, f, load_address(record + f->slot), depth + 1)) return false;
  }
  return true;
}

static bool get_data(transfer *t, char *member, const field *f, const char *record, int depth) {
  if (depth > MAX_DEPTH) return refuse(t, f);
  for (;;) {
    const data_type *type = &DATA_TYPES[f->first];
    char *node = t->workspace + claim(t, type->bytes, SLOT);
    if (t->exhausted) return false;
    int tag = (int32_t)load_slot(record + RECORD_TAG);
    memcpy(node, &tag, sizeof tag);
    memcpy(member, &node, sizeof node);
    const layout *l = &LAYOUTS[type->first_layout + (size_t)tag];
    f = last_data(l);
    if (!get_fields(t, node, l, record, f, depth)) return false;
    if (!f) return true;
    member = node + f->member;
    record = load_address(record + f->slot);
  }
}

static bool get_outputs(transfer *t, void *outputs) {
  t->end = (size_t)load_slot(t->workspace + HEADER_HEAP_END);
  return get_fields(t, outputs, &LAYOUTS[OUTPUTS], t->workspace + HEADER_RESULTS, NULL, 0);
}`;
