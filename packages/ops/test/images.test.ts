// Resizing, normalisation and sorting, against values worked out by hand.
import type { Attributes } from "@residua/ir-core";
import { expect, test } from "vitest";
import { leavesOf, type OperandValue } from "../src/index.js";
import { call, tensor } from "./call.js";

const ints = (literal: Parameters<typeof tensor>[0]) => tensor(literal, "int32");
const [RAMP, PAIR, ZEROS] = [tensor([[[0, 4, 8]]]), tensor([1, 10]), tensor([0, 0])];
const SQUARE = [
  [1, 2],
  [3, 4],
];
const CHANNELS = tensor([[1, 2, 3, 4, 5, 6, 7, 8].map((value) => [[value]])]);
const NEAREST = { method: "nearest_neighbor", coordinate_transformation_mode: "asymmetric" };

test.each<[string, OperandValue[], Attributes, number[]]>([
  ["image.resize1d", [RAMP], { size: [6] }, [0, 1, 3, 5, 7, 8]],
  ["image.resize1d", [RAMP], { size: [5], coordinate_transformation_mode: "align_corners" }, [0, 2, 4, 6, 8]],
  ["image.resize1d", [RAMP], { size: [1], coordinate_transformation_mode: "pytorch_half_pixel" }, [0]],
  ["image.resize1d", [RAMP], { size: [4], ...NEAREST }, [0, 4, 8, 8]],
  ["image.resize1d", [RAMP], { size: [4], ...NEAREST, rounding_method: "" }, [0, 0, 4, 8]],
  [
    "image.resize1d",
    [RAMP],
    { size: [5], method: "cubic", coordinate_transformation_mode: "align_corners" },
    [0, 1.75, 4, 6.25, 8],
  ],
  ["nn.upsampling", [tensor([[SQUARE]])], { scale_h: 1, scale_w: 2 }, [1, 1, 2, 2, 3, 3, 4, 4]],
  ["nn.upsampling", [tensor([[SQUARE]])], { scale_h: 2, scale_w: 1, method: "bilinear" }, [1, 2, 2, 3, 3, 4, 3, 4]],
  ["nn.depth_to_space", [CHANNELS], { block_size: 2 }, [1, 3, 5, 7, 2, 4, 6, 8]],
  ["nn.depth_to_space", [CHANNELS], { block_size: 2, mode: "CRD" }, [1, 2, 3, 4, 5, 6, 7, 8]],
  ["nn.space_to_depth", [tensor([[SQUARE, SQUARE]])], { block_size: 2 }, [1, 1, 2, 2, 3, 3, 4, 4]],
  ["nn.instance_norm", [tensor([SQUARE]), PAIR, PAIR], { epsilon: 0 }, [0, 2, 0, 20]],
  ["nn.group_norm", [tensor(SQUARE), PAIR, ZEROS], { num_groups: 1, epsilon: 0 }, [-1, 10, -1, 10]],
  ["nn.lrn", [tensor([[1, 2, 3]])], { size: 3, alpha: 3, bias: 1, beta: 1 }, [1 / 6, 2 / 15, 3 / 14]],
  ["nn.l2_normalize", [tensor([3, 4])], { eps: 1e-9 }, [0.6, 0.8]],
  ["nn.mirror_pad", [tensor([1, 2, 3])], { pad_width: [[2, 1]] }, [2, 1, 1, 2, 3, 3]],
  ["sort", [tensor([2, 3, 1])], { is_ascend: false }, [3, 2, 1]],
  ["topk", [tensor([5, 9, 1, 7])], { k: 2 }, [9, 7, 1, 3]],
  ["trilu", [tensor(SQUARE), ints(0)], { upper: false }, [1, 0, 3, 4]],
  ["adv_index", [[tensor(SQUARE), ints([-1, 0]), ints(1)]], {}, [4, 2]],
  ["meshgrid", [[PAIR, tensor([5, 6])]], { indexing: "xy" }, [1, 10, 1, 10, 5, 5, 6, 6]],
  ["arange", [tensor(1), tensor(0), tensor(-0.4)], { start: "meta[relay.Constant][0]" }, [1, 0.6, 0.2]],
])("%s gives the values of case %#", (op, operands, attrs, expected) => {
  const elements = leavesOf(call(op, operands, attrs)).flatMap(({ data }) => Array.from(data as Float32Array));
  expect(elements).toEqual(expected.map((value) => expect.closeTo(value, 5)));
});

test.each<[string, OperandValue[], Attributes, string]>([
  ["image.resize1d", [RAMP], { size: [2], coordinate_transformation_mode: "tf_crop_and_resize" }, "tf_crop_and_resize"],
  ["image.resize1d", [RAMP], { size: [0] }, "positive extents"],
  ["nn.group_norm", [tensor(SQUARE), PAIR, PAIR], { num_groups: 3 }, "do not divide into 3 groups"],
  ["nn.depth_to_space", [CHANNELS], { block_size: 3 }, "8 does not divide into blocks of 9"],
  ["arange", [ints(0), ints(1), ints(0)], {}, "the step is 0"],
  ["arange", [tensor(0), tensor(Number.NaN), tensor(1)], {}, "fewer than 2^30 steps"],
  ["sum", [PAIR, ints(0)], {}, "attributes go by name, as in axis="],
])("%s refuses case %#", (op, operands, attrs, message) => {
  expect(() => call(op, operands, attrs)).toThrow(message);
});
