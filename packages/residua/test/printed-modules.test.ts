// Modules in the forms that TVM's printer gives them, and our own stages read back.
import { describe, expect, test } from "vitest";
import { compile, inspect } from "../src/index.js";
import { floats } from "./compiled.js";

const DEVICE = `VirtualDevice(device_type=1, virtual_device_id=0, target=Target(id=5a0e, kind='llvm', keys={'cpu'}, attrs={'mtriple': "x86_64", 'link-params': (bool)0}))`;

const PLACED = `#[version = "0.0.5"]
def @main(%onnx::Add_0 {virtual_device=${DEVICE}}: Tensor[(2), float32] /* ty=Tensor[(2), float32] span=/a/Add.x:0:0 */, hash="f00", virtual_device=${DEVICE}) -> Tensor[(2), float32] {
  %0 = fn (%FunctionVar_0_0: Tensor[(2), float32], PartitionedFromPattern="add_", Composite="npu.add") -> Tensor[(2), float32] {
    add(%FunctionVar_0_0, 1f /* ty=float32 */) /* ty=Tensor[(2), float32] */
  } /* ty=fn (Tensor[(2), float32]) -> Tensor[(2), float32] */;
  %1 = annotation.compiler_begin(%onnx::Add_0, compiler="npu");
  %2 = %0(%1) /* ty=Tensor[(2), float32] */;
  %3 = on_device(%2, virtual_device=${DEVICE}, constrain_result=True);
  %4 = device_copy(%3, src_virtual_device=${DEVICE}, dst_virtual_device=${DEVICE});
  @tvmgen_default_npu_main_0(%4, __dict__={"relay_attrs"={__dict__={"Primitive"=1}}, "all_prim_fn_vars"=['f']}, attrs_type_key="DictAttrs")
}

def @tvmgen_default_npu_main_0(%npu_0_i0: Tensor[(2), float32], Inline=1, Compiler="npu", global_symbol="tvmgen_default_npu_main_0", Primitive=1) -> Tensor[(2), float32] {
  %5 = reshape_like(%npu_0_i0, %npu_0_i0, lhs_end=None, rhs_end=None);
  strided_slice(%5, begin=[0i64], end=[9223372036854775807i64], strides=[1i64], axes=None)
}`;

const LIBRARY = `#[version = "0.0.5"]
type List[A] {
  Cons(A, List[A]),
  Nil,
}

type Storage {
  
}

extern type Handle

type tensor_float32_t {
  tensor_nil_float32,
  tensor0_float32(float32),
  tensor1_float32(Tensor[(?), float32]),
  tensor2_float32(Tensor[(?, ?), float32]),
}

def @foldl[A, B](%f: fn (A, B) -> A, %acc: A, %xs: List[B]) -> A {
  match (%xs) {
    Cons(%x: B /* ty=B */, %rest: List[B]) => {
      %0 = %f(%acc, %x) /* ty=A */;
      @foldl(%f, %0, %rest) /* ty=A */
    },
    Nil => {
      %acc
    },
  }
}

def @flipped[A](%xs1: List[A]) -> List[A] {
  %1 = @flip(Cons) /* ty=fn (List[A], A) -> List[A] */;
  %2 = Nil /* ty=List[A] */;
  @foldl(%1, %2, %xs1)
}

def @joined(%x1: tensor_float32_t[], %y: tensor_float32_t[]) -> tensor_float32_t[] {
  match? (%x1) {
    tensor1_float32(%t11: Tensor[(?), float32]) => {
      match? (%y) {
        tensor1_float32(%t12: Tensor[(?), float32]) => {
          %3 = (%t11, %t12) /* ty=(Tensor[(?), float32], Tensor[(?), float32]) */;
          %4 = concatenate(%3) /* ty=Tensor[(?), float32] */;
          %5 = expand_dims(%4, axis=0);
          tensor2_float32(%5) /* ty=tensor_float32_t[] */
        },
      }
    },
  }
}

def @unstacked(%t: Tensor[(?), float32], %lower: int32) -> tensor_float32_t[] {
  %6 = shape_of(%t, dtype="int32") /* ty=Tensor[(1), int32] */;
  %7 = take(%6, 0 /* ty=int32 */);
  %8 = take(%t, %7, axis=0);
  tensor0_float32(%8)
}`;

test("a module that was placed on devices and partitioned runs", async () => {
  const program = await compile(PLACED, { target: "interp" });
  expect(program.run({ "onnx::Add_0": floats([1, 2]) })).toEqual(floats([2, 3]));
});

test("a module with its own List and no @main is well typed", () => {
  expect(inspect(LIBRARY).text("typed")).toContain("def @flipped[A](%xs1: List[A]) -> List[A]");
});

describe.each(["parsed", "typed", "residual"] as const)("the stage %s", (stage) => {
  test("reads back, with named dimensions, odd names and derived gradients", async () => {
    const source = `def @main(%"x 1": Tensor[(n, 2), float32], %fc.0.w: Tensor[(1, 2), float32]) {
      let %loss = fn(%w) { sum(@foldl(fn(%y, %k) { %y * %k }, nn.dense(%"x 1", %w), Cons(2f, Cons(3f, Nil)))) };
      grad(%loss)(%fc.0.w)
    }`;
    const program = await compile(inspect(source).text(stage), { target: "interp" });
    const args = { "x 1": floats([1, 2, 3, 4], [2, 2]), "fc.0.w": floats([1, 1], [1, 2]) };
    expect(program.run(args)).toEqual([60, [floats([24, 36], [1, 2])]]);
  });
});
