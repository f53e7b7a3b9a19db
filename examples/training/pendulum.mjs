// Finds the length, friction and starting angle of a pendulum from noisy measurements of its swing, by
// differentiating through the simulation.
import * as r from "residua/tensor";
import { train } from "./progress.mjs";

const [GRAVITY, TICK, TICKS, STEPS] = [9.81, 0.01, 400, 600];

/** The angle after each tick. */
function swing({ length, friction, start }) {
  const [, angles] = r.scan(r.arange(TICKS), { angle: start, speed: r.zerosLike(start) }, (now) => {
    const pull = now.angle.sin().mul(GRAVITY).div(length).add(friction.mul(now.speed));
    const speed = now.speed.sub(pull.mul(TICK));
    const angle = now.angle.add(speed.mul(TICK));
    return [{ angle, speed }, angle];
  });
  return angles;
}

const real = (value) => r.array(value, "float64");
const truth = { length: real(1.3), friction: real(0.4), start: real(1.1) };
const noise = r.random(1).normal([TICKS], { deviation: 0.02, dtype: "float64" });
const measured = (await r.compile([truth], (pendulum) => swing(pendulum).add(noise))).run(truth);

const trainer = await r.trainer({
  weights: { length: real(1), friction: real(0.1), start: real(0.5) },
  inputs: [measured],
  loss: (pendulum, angles) => r.meanSquaredError(swing(pendulum), angles),
  optimiser: r.adamW({ learningRate: 0.01, weightDecay: 0 }),
});

train(STEPS, () => trainer.step(measured));

for (const [name, { data }] of Object.entries(trainer.weights()))
  console.log(`${name} is ${data[0].toFixed(2)}, and truly ${truth[name].data[0].toFixed(2)}`);
