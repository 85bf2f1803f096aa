// These functions write numbers and the equation. Users' names only ever go into textContent.
import { say } from "./words.js";

export function formatNumber(value, digits = 5) {
  if (!Number.isFinite(value)) return "–";
  const size = Math.abs(value);
  let text = String(Number(value.toPrecision(digits)));
  if (size && (size < 1e-5 || size >= 1e7)) text = value.toExponential(digits - 1).replace(/\.?0*e\+?/, "e");
  else if (size >= 10 ** digits) text = value.toFixed(0);
  return text.replace(/^-/, "−");
}

/** Returns R² as wording.py's `r_squared_text` does, with enough digits not to round an inexact fit up to 1. */
function formatRSquared(value) {
  const gap = 1 - value;
  return formatNumber(value, gap > 1e-13 && gap < 1 ? Math.max(4, 1 - Math.floor(Math.log10(gap))) : 4);
}

export const formatCount = (value) => value.toLocaleString("en-US");

/** Returns milliseconds as a date, or for the kind "clock" as a time of day. */
export function formatTime(time, kind) {
  const text = new Date(time)
    .toISOString()
    .replace("T", " ")
    .replace(/(\.000)?Z$/, "");
  return kind === "clock" ? text.slice(11) : text.replace(" 00:00:00", "");
}

export function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className });
}

const SHAPES = Object.entries({ circle: "●", square: "■", diamond: "◆", "triangle-up": "▲" });

/** Returns the marker of a level, which tells it from the others where its colour alone would not. */
export function shapeOf(level) {
  const [symbol, sign] = SHAPES[level % SHAPES.length];
  return { symbol, sign };
}

export function legendKey(name, colour, level = 0) {
  const key = element("span", name, "lsq-key");
  key.dataset.sign = shapeOf(level).sign;
  key.style.setProperty("--key", colour);
  return key;
}

/** Returns a part of the equation as equation.py's `filled` writes it. */
function filled([part, content], values) {
  if (part === "text") return [content];
  if (part === "name") return [element("i", content)];
  const value = values[content];
  const isTerm = part === "added" || part === "subtracted";
  const number = element("b", (value < 0 && !isTerm ? "−" : "") + formatNumber(Math.abs(value)));
  const whole = element("span", "", "lsq-number");
  whole.append(...(part === "inner" && value < 0 ? ["(", number, ")"] : [number]));
  return isTerm ? [value < 0 === (part === "added") ? " − " : " + ", whole] : [whole];
}

/** Shows the equation and the scores at one frame of the run. `midway` names its step, unless it is the last. */
export function showSummary(root, backdrop, run, frame, cost, midway) {
  const formula = root.querySelector(".lsq-formula");
  formula.replaceChildren(...backdrop.template.flatMap((entry) => filled(entry, run.coefficients[frame])));
  // The size comes from the template, so that it holds still during a drag.
  const letters = backdrop.template.map(([, content]) => content.length ?? 9);
  formula.style.setProperty(
    "--letters",
    letters.reduce((sum, count) => sum + count),
  );
  const rSquared = run.rSquared[frame];
  const scores = [
    ...(midway ? [[midway]] : []),
    [backdrop.rSquaredLabel, formatRSquared(rSquared), say("rSquaredHelp")],
    [backdrop.costLabel ?? say("cost"), formatNumber(cost, 4), backdrop.costName],
    ...backdrop.counts.map(([name, count]) => [name, formatCount(count)]),
  ];
  root.querySelector(".lsq-scores").replaceChildren(
    ...scores.map(([name, value = "", title = ""]) => {
      const score = Object.assign(element("span", ` ${name} `), { title });
      score.append(element("b", value));
      return score;
    }),
  );
}
