// Python sends the slider's runs and a fix after the views, because they take longer to compute.

const parts = new Map();
export const arrivals = new EventTarget();

export function receive({ name, belongsTo, content }) {
  // One run can have another fix under other settings.
  const isNews = name === "fix" || parts.get(name)?.belongsTo !== belongsTo;
  parts.set(name, { belongsTo, content });
  if (isNews) arrivals.dispatchEvent(new Event("part"));
}

/** Returns the part that belongs to this very thing, or undefined until it has come. */
export const partFor = (name, belongsTo) =>
  parts.get(name)?.belongsTo === belongsTo ? parts.get(name).content : undefined;
