// Numbers and the equation as text. Users' names only ever go into textContent.

export function formatNumber(value, digits = 5) {
  if (!Number.isFinite(value)) return "–";
  const size = Math.abs(value);
  let text = String(Number(value.toPrecision(digits)));
  if (size && (size < 1e-5 || size >= 1e7)) text = value.toExponential(digits - 1).replace(/\.?0*e\+?/, "e");
  else if (size >= 10 ** digits) text = value.toFixed(0);
  return text.replace(/^-/, "−");
}

export const formatCount = (value) => value.toLocaleString("en-US");

export function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

export function legendKey(name, colour) {
  const key = element("span", name, "lsq-key");
  key.style.setProperty("--key", colour);
  return key;
}

/** As equation.py's `filled` does. An error goes with its number, in brackets. */
function filled([part, content], values, errors) {
  if (part === "text") return [content];
  if (part === "name") return [element("i", content)];
  const [value, error] = [values[content], errors?.[content]];
  const isTerm = part === "added" || part === "subtracted";
  const number = element("b", (value < 0 && !isTerm ? "−" : "") + formatNumber(Math.abs(value)));
  const whole = element("span", "", "lsq-number");
  if (error > 0) whole.append("(", number, element("small", ` ± ${formatNumber(error, 2)}`), ")");
  else whole.append(...(part === "inner" && value < 0 ? ["(", number, ")"] : [number]));
  return isTerm ? [value < 0 === (part === "added") ? " − " : " + ", whole] : [whole];
}

export function showSummary(root, backdrop, run, frame, cost, midway) {
  const errors = frame === run.coefficients.length - 1 ? run.errors : null;
  const formula = root.querySelector(".lsq-formula");
  formula.replaceChildren(...backdrop.template.flatMap((entry) => filled(entry, run.coefficients[frame], errors)));
  // From the template, so that the size holds still during a drag.
  const letters = backdrop.template.map(([, content]) => content.length ?? (run.errors ? 17 : 9));
  formula.style.setProperty(
    "--letters",
    letters.reduce((sum, count) => sum + count),
  );
  const scores = [
    // The verdict below is about the run's end.
    ...(midway ? [[`at ${midway.unit}`, formatCount(midway.step)]] : []),
    [backdrop.rSquaredLabel, formatNumber(run.rSquared[frame], run.rSquared[frame] > 0.9999 ? 7 : 4)],
    ["cost", formatNumber(cost, 4)],
    ...backdrop.counts.map(([name, count]) => [name, formatCount(count)]),
  ];
  root.querySelector(".lsq-scores").replaceChildren(
    ...scores.map(([name, value]) => {
      const score = element("span", ` ${name} `);
      score.append(element("b", value));
      return score;
    }),
  );
}
