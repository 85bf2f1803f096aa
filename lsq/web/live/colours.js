import { mix } from "./geometry.js";

const channels = (hex) => [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));

export function readTheme(root) {
  const [red, green, blue] = getComputedStyle(root)
    .color.match(/[\d.]+/g)
    .map(Number);
  const dark = red + green + blue > 382;
  root.classList.toggle("lsq-dark", dark);
  return {
    dark,
    grid: dark ? "#2b3744" : "#e3e8ee",
    rings: dark ? "rgba(170,205,235,0.3)" : "rgba(20,70,110,0.25)",
    // From the floor of the bowl to its rim.
    shades: (dark ? ["#3f7fb0", "#22486a", "#162433"] : ["#78b4dd", "#c3def1", "#f3f8fc"]).map(channels),
    solid: (dark ? ["#5aa5dc", "#33699a", "#27425e"] : ["#4f9bd1", "#a5cdea", "#dcebf7"]).map(channels),
  };
}

/** Red, green and blue, at a share of the way through three colours. */
export const shade = ([low, middle, high], share) =>
  share < 0.5 ? mix(low, middle, 2 * share) : mix(middle, high, Math.min(2 * share - 1, 1));
