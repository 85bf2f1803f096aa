// What Python sends after the views, because it takes longer to compute: the slider's runs, and a fix.

const parts = new Map();
export const arrivals = new EventTarget();

export function receive({ name, belongsTo, content }) {
  // One run can have another fix under other settings.
  const isNews = name === "fix" || parts.get(name)?.belongsTo !== belongsTo;
  parts.set(name, { belongsTo, content });
  if (isNews) arrivals.dispatchEvent(new Event("part"));
}

/** Undefined until the part for this very thing has come. */
export const partFor = (name, belongsTo) =>
  parts.get(name)?.belongsTo === belongsTo ? parts.get(name).content : undefined;
