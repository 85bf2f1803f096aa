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

export function showSummary(root, backdrop, run, frame) {
  const parts = [element("i", backdrop.target), " = "];
  run.coefficients[frame].forEach((value, j) => {
    const sign = value < 0 ? "−" : "+";
    parts.push(j ? ` ${sign} ` : sign.replace("+", ""), element("b", formatNumber(Math.abs(value))));
    if (backdrop.terms[j]) parts.push(" · ", element("i", backdrop.terms[j]));
  });
  if (backdrop.moreTerms) parts.push(` + ${backdrop.moreTerms} more`);
  const formula = root.querySelector(".lsq-formula");
  formula.classList.toggle("lsq-long", backdrop.terms.join("").length + 10 * backdrop.terms.length > 55);
  formula.replaceChildren(...parts);
  formula.setAttribute("aria-label", formula.textContent);

  const scores = [
    [backdrop.rSquaredLabel, formatNumber(run.rSquared[frame], run.rSquared[frame] > 0.9999 ? 7 : 4)],
    ["MSE", formatNumber(run.mse[frame])],
    ["rows used", formatCount(backdrop.rows)],
    ...(backdrop.leftOut ? [["left out", formatCount(backdrop.leftOut)]] : []),
  ];
  root.querySelector(".lsq-scores").replaceChildren(
    ...scores.map(([name, value]) => {
      const score = element("span", ` ${name} `);
      score.append(element("b", value));
      return score;
    }),
  );
}
