// Reads a playground's scene and some rates on standard input, and prints how the run at each rate ends.
import { readFileSync } from "node:fs";
import { Model } from "../../lsq/web/live/model.js";
import { unpack } from "../../lsq/web/live/unpack.js";
import { descend } from "../../lsq/web/playground/descend.js";

const { scene, rates } = unpack(JSON.parse(readFileSync(0, "utf8")));
const endings = rates.map((rate) => {
  const run = descend(scene, new Model(scene.backdrop.model), scene.plan.start, rate);
  const last = { steps: run.steps.at(-1), cost: run.path.at(-1)[2], coefficients: run.coefficients.at(-1) };
  return { ...last, status: run.status, headline: run.headline, detail: run.detail };
});
console.log(JSON.stringify(endings));
