// This says how a run ended, by the rules of verdict.py and in the sentences that playground.py sends.
import { formatCount } from "../live/format.js";

/** Fills a number of steps into the singular or the plural. */
const counted = ([one, other], count) => (count === 1 ? one : other).replace("{count}", formatCount(count));

export function verdict({ plan, backdrop, slider, texts }, cost, run) {
  const say = (status, tone, headline, detail = "") => ({ status, tone, headline, detail });
  const { end, taken, arrival } = run;
  const value = cost.value(end);
  const blewUp = run.overflowed || (cost.meanSquare(end) > 10 * run.openingError && value > cost.value(run.start));
  if (arrival !== taken && (slider.limit ? run.rate > slider.limit : blewUp))
    return say("diverged", "error", texts.diverged, texts.lowerTheRate);
  if (run.isCut && run.isPreview)
    return { ...say("not_converged", "note", counted(texts.preview, taken), texts.letGo), isPreview: true };
  if (cost.model.isSampled) return say("not_converged", "note", counted(texts.sampled, taken), texts.starIsForAll);

  const { isConvex } = backdrop.map;
  if (!isConvex && value > 1.001 * plan.minimum && cost.isFlat(end))
    return say("not_converged", "warning", texts.plateau);
  const hasArrived = plan.minima.some((minimum) => cost.isAt(end, minimum)) || (!isConvex && cost.isSettled(end));
  if (!hasArrived)
    return say("not_converged", "warning", counted(texts.notConverged, taken), run.isCut ? texts.stopsThere : "");
  const steps = arrival ?? taken;
  if (!isConvex && value > plan.minimum * (1 + 1e-6) + 1e-20 * plan.magnitude ** 2)
    return say("ok", "warning", counted(texts.localMinimum, steps), texts.starIsLowest);
  return say("ok", "good", steps ? counted(texts.converged, steps) : texts.alreadyThere, texts.atMinimum);
}
