import { readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { expect } from "@playwright/test";
import { unzipSync } from "fflate";
import { sampleFile, test } from "./playground.js";

test("every stage shows, and a switch changes the code and is timed", async ({ playground, page }) => {
  const { gallery, result, stage } = playground;
  await gallery.selectOption("An interpreter, specialised away");
  await expect(result.getByRole("cell").nth(2)).toHaveText((2 * (2 + 3) + Math.tanh(1)).toFixed(6));
  const marks = {
    Typed: "def @evaluate",
    Unfolding: "unfolded",
    Tensor: "placeholder",
    Graph: "tanh",
    Fused: "elementwise of",
    Loops: "bytes of constants",
    C: "#include",
    Wasm: "(module",
    Profile: "GFLOP/s",
    Passes: "partially evaluate",
    Residual: "def @main",
  };
  for (const [name, mark] of Object.entries(marks)) {
    await playground.show(name);
    await expect(stage).toContainText(mark);
  }
  await expect(stage).not.toContainText("match");
  await page.getByLabel("Partial evaluation").uncheck();
  await expect(stage).toContainText(/lines with all on.*Formula/);
  await expect(page.getByText(/× the .* with all on/)).toBeVisible();
});

test("the examples run", async ({ playground, page, isolated }) => {
  const { gallery, result, stage } = playground;
  await page.getByLabel("n is constant").uncheck();
  await playground.show("Unfolding");
  await expect(stage).toContainText("calls @power");
  await expect(result).toContainText("1024");

  await gallery.selectOption("Gradient of a strided convolution");
  await expect(result.getByRole("img", { name: /Heat map/ })).toHaveCount(2);
  await expect(page.getByText(isolated && availableParallelism() > 1 ? /^\d+ threads$/ : "1 thread")).toBeVisible();

  await gallery.selectOption("Tree-LSTM");
  await expect(result.getByRole("cell")).toHaveCount(16);

  await gallery.selectOption("Image filter");
  await expect(result.getByRole("img", { name: "Picture of result" })).toBeVisible();
  await playground
    .button(/^Kernel /)
    .last()
    .press("Enter");
  await expect(page.getByRole("complementary", { name: "Kernel" })).toContainText(/GFLOP\/s.*fn /);

  await gallery.selectOption("Train a network live");
  await expect(result).toContainText(/loss 0\.00\d/);
  await expect(result.getByRole("img", { name: "Loss curve" })).toBeVisible();
});

test("a dropped model is drawn, run, profiled and built", async ({ playground, page }) => {
  const { result, stage } = playground;
  const dataTransfer = await page.evaluateHandle(
    (bytes) => {
      const transfer = new DataTransfer();
      transfer.items.add(new File([Uint8Array.from(bytes)], "odd.onnx"));
      return transfer;
    },
    [...readFileSync(sampleFile("odd-name.onnx"))],
  );
  await playground.editor.dispatchEvent("drop", { dataTransfer });
  await page.getByLabel("Load x from").setInputFiles(sampleFile("x.npy"));
  await expect(result.getByRole("cell")).toHaveText(["4.5", "5.5", "0", "0"]);
  await expect(result).toContainText("<img src=x>");
  await expect(stage).toContainText("matmul");
  await playground.show("Profile");
  await expect(stage.getByRole("table")).toContainText("matmul");
  for (const [target, file] of [
    ["wasm", "model.wasm"],
    ["C", "model.c"],
  ] as const) {
    const download = page.waitForEvent("download");
    await playground.button(`Download ${target}`).click();
    expect(Object.keys(unzipSync(readFileSync(await (await download).path())))).toContain(file);
  }

  await playground.open("unsupported.onnx");
  await expect(result).toContainText("Frobnicate");
  await playground.open("external.onnx");
  await expect(result).toContainText("external.data");
  await playground.open("external.onnx", "external.data");
  await expect(result.getByRole("cell")).toHaveCount(2);
});

test("a program that never ends, or never stops allocating, leaves the page in charge", async ({ playground }) => {
  const { result, stage } = playground;
  const endless = "def @spin(%i: int32) -> int32 { @spin(%i + 1) }\ndef @main(%i: int32) { @spin(%i) }";
  await playground.write(endless);
  await expect(result).toContainText("Still compiling or running");
  await expect(stage).toContainText("@spin");
  await playground.button("Stop").click();
  await expect(result).toHaveText("Stopped.");

  await playground.button("Run").click();
  await expect(result).toContainText("Still compiling or running");
  await playground.write('def @main(%i: int32) { cumsum(full(%i, shape=[400000000], dtype="int32")) }');
  await expect(result).toContainText(/memory/);
  await playground.write("def @main() { 6 * 7 }");
  await expect(result).toContainText("42");
});

test("an argument changes the result, constant or not, and one that cannot fit is refused", async ({
  playground,
  page,
}) => {
  const { result } = playground;
  const argument = (name: string) => page.getByLabel(`Argument ${name}`, { exact: true });
  await argument("x").fill("3");
  await expect(result).toContainText("59049");
  await argument("n").fill("5");
  await expect(result).toContainText("243");
  await playground.write("def @main(%x: Tensor[(20000, 20000), float32]) { sum(%x) }");
  await expect(result).toContainText("the arguments take 1.6 GB");
});
