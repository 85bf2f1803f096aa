// Every text comes from Python's words.py, as a template with named blanks.

const templates = {};
const NUMBERS = new Intl.NumberFormat("en-US"); // toLocaleString would make one anew for each of a chart's points
const written = (value) => (typeof value === "number" ? NUMBERS.format(value) : value);

/** Takes the templates, and writes those that the elements under `root` ask for in their data attributes. */
export function useWords(words, root) {
  Object.assign(templates, words);
  for (const node of root.querySelectorAll("[data-say]")) node.textContent = say(node.dataset.say);
  for (const node of root.querySelectorAll("[data-label]")) node.ariaLabel = say(node.dataset.label);
  for (const node of root.querySelectorAll("[data-help]")) node.title = say(node.dataset.help);
  for (const node of root.querySelectorAll("[data-placeholder]")) node.placeholder = say(node.dataset.placeholder);
}

/** Returns a text with its blanks filled. A text with a singular and a plural is chosen by the blank `count`. */
export function say(key, blanks = {}) {
  const template = Array.isArray(templates[key]) ? templates[key][Number(blanks.count !== 1)] : templates[key];
  return template.replace(/\{(\w+)\}/g, (_, name) => written(blanks[name]));
}

/** Returns the texts of Plotly's own buttons, by their English. */
export const plotlyWords = () => templates.plotly;
