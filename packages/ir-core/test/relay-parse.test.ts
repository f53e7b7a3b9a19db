import fc from "fast-check";
import { describe, expect, test } from "vitest";
import {
  type Atom,
  byteWidth,
  constant,
  DTYPES,
  type Module,
  orRefuse,
  parseModule,
  printModule,
  renderDiagnostic,
  type TensorBytes,
} from "../src/index.js";
import { refusal, reprinted, resultType } from "./relay.js";

const main = (body: string, params = "%a: int32, %b: int32, %t: ((int32, int32), int32)") =>
  `def @main(${params}) { ${body} }`;

describe("spellings that mean the same", () => {
  test.each([
    ["%a - %b - 1", "subtract(subtract(%a, %b), 1)"],
    ["%a + %b * 2 < 3 == True", "equal(less(add(%a, multiply(%b, 2)), 3), True)"],
    ["%a-1", "subtract(%a, 1)"],
    ["%a -1", "subtract(%a, 1)"],
    ["1+2", "add(1, 2)"],
    ["%a/%b", "divide(%a, %b)"],
    ["-%a * 2", "multiply(negative(%a), 2)"],
    ["--1", "1"],
    ["05", "5"],
    ["(1.5, 1e3, .5)", "(1.5f, 1000f32, 0.5f)"],
    ["(true, false)", "(True, False)"],
    ["%t.0.1", "(%t.0).1"],
    ["%a;; %b", "%a; %b"],
    ["/* a /* nested */ comment */ %a // to the end\n", "%a"],
    ["if (True) { 1 } else if (False) { 2 } else { 3 }", "if (True) { 1 } else { if (False) { 2 } else { 3 } }"],
    ["Cons(%a, Nil)", "Cons(%a, Nil())"],
    ["on_device(%a, virtual_device=VirtualDevice(device_type=1, keys={'cpu'}))", "%a"],
    ["annotation.stop_fusion(%a)", "%a"],
  ])("%s", (typed, plain) => {
    expect(reprinted(main(typed))).toBe(reprinted(main(plain)));
  });

  test("a byte-order mark and CRLF", () => {
    expect(reprinted('\uFEFF#[version = "0.0.5"]\r\ndef @main() {\r\n  1\r\n}\r\n')).toBe(reprinted(main("1", "")));
  });

  test("the longest name in scope wins", () => {
    expect(resultType(main("(%layer.0.w, %layer.0.0)", "%layer: ((bool,),), %layer.0.w: int64"))).toBe("(int64, bool)");
  });
});

describe("a graph binding", () => {
  test("runs in the innermost block that holds all its uses", () => {
    const graph = "%0 = %a * %a; %1 = %b * %b; if (True) { %0 + %1 } else { %1 }";
    const lets = "let %t = %b * %b; if (True) { %a * %a + %t } else { %t }";
    const [shared, inBranch] = ["multiply(%b, %b)", "multiply(%a, %a)"];
    for (const text of [graph, lets].map((body) => reprinted(main(body)))) {
      expect(text.indexOf(shared)).toBeLessThan(text.indexOf("if ("));
      expect(text.indexOf(inBranch)).toBeGreaterThan(text.indexOf("if ("));
    }
  });

  test("never runs if it has no use", () => {
    expect(reprinted(main("%0 = ref(%a); %b"))).toBe(reprinted(main("%b")));
  });

  test("outlives the branch that binds it", () => {
    expect(reprinted(main("if (True) { %0 = %a * %a; %0 } else { %0 + 1 }")).match(/multiply/g)).toHaveLength(1);
  });
});

describe("constants", () => {
  const constantOf = (module: Module) =>
    (module.functions.get("main")!.body.result as Atom & { value: TensorBytes }).value;

  test("read back bit for bit", () => {
    const tensors = fc
      .tuple(fc.constantFrom(...DTYPES), fc.constantFrom([], [], [0], [2, 3]))
      .chain(([dtype, shape]) => {
        const length = shape.reduce((count: number, extent) => count * extent, byteWidth(dtype));
        const byte = dtype === "bool" ? fc.nat(1) : fc.oneof(fc.nat(255), fc.constantFrom(0, 0x7f, 0x80, 0xff));
        return fc
          .array(byte, { minLength: length, maxLength: length })
          .map((bytes) => ({ dtype, shape, bytes: Uint8Array.from(bytes) }));
      });
    const property = fc.property(tensors, (tensor) => {
      const result = constant(tensor);
      const fn = { typeParams: [], params: [], resultType: result.type, body: { bindings: [], result } };
      const text = printModule({ types: new Map(), functions: new Map([["main", fn]]) });
      expect(constantOf(orRefuse(parseModule(text)))).toEqual(tensor);
    });
    fc.assert(property, { seed: 1, numRuns: 1500 });
  });

  test.each(["2147483648i64", "-9223372036854775808i64", "-inff", "-0f", "nanf", "1e-45f", "0.1f64", "65500f16"])(
    "%s prints as it is written",
    (literal) => {
      expect(reprinted(main(literal, ""))).toContain(`  ${literal}\n`);
    },
  );
});

test.each([
  ["def @main() { 1 ", "1:17: expected ';' or '}', found the end of the file"],
  ["def @main() {\n  %x\n}", "2:3: %x is not in scope"],
  ["def @main(%width: int32) { %widht }", "did you mean %width?"],
  ["def @main() { 70000i16 }", "does not fit in int16"],
  ["def @main() { 1e39f }", "does not fit in float32"],
  ["def @main() { 1; }", "a block must end in its result"],
  ["def @main() { if (True) { 1 } }", "'else', which every if needs"],
  ["def @main(%x: int32) { let %x = %x + 1; %x }", "used in its own definition"],
  ["def @main() { meta[relay.Constant][0] }", "needs a #[metadata] section"],
  ["def @main(%x: int8x4) { %x }", "the dtype int8x4 is not supported"],
  ["def @f() { 1 }\ndef @f() { 2 }", "2:5: @f is already defined"],
  ["/* open /* */ def @main() { 1 }", "1:1: this comment is never closed"],
  ["def @main() { True && False }", "found '&'; write logical_and"],
  ["def @main(%x: int32) { %x[0] }", "index a tensor with take"],
  ["free_var %x: int32; free_var %x: int32; %x", "1:30: %x is bound twice"],
  ["def @main() { return 1 }", "with no return"],
  ["# a note\ndef @main() { 1 }", "a comment starts with //"],
  ["def @main(%x: int32) { sum(%x, [0]) }", "can only be an attribute"],
  ["def @main() { free_var %x: int32; %x }", "make it a parameter"],
  ['#[version = "0.0.4"]', "is not supported"],
])("refuses %j", (text, message) => {
  expect(refusal(text)).toContain(message);
});

test.each([
  "fn (%a: int32, %b: int32) { negative(%a) + %b } /* ty=fn (int32, int32) -> int32 */",
  '#[version = "0.0.5"]\nfree_var %a: int32;\n%0 = negative(%a);\nfree_var %b: int32;\nadd(%0, %b)',
])("the bare %j is @main", (text) => {
  expect(reprinted(text)).toBe(reprinted("def @main(%a: int32, %b: int32) { -%a + %b }"));
});

test("a diagnostic marks its place, tabs and all", () => {
  const span = { kind: "text", line: 2, column: 6, length: 2 } as const;
  expect(renderDiagnostic({ message: "no", span }, { source: "a\r\n\t1 + %x\r\n", file: "f.rly" })).toBe(
    "f.rly:2:6: no\n 2 | \t1 + %x\n   | \t    ^^",
  );
});
