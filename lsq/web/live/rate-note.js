// The note beside the slider says why a typed rate was refused, or that something else has changed the rate.
import { formatNumber } from "./format.js";
import { say } from "./words.js";

// This outlives the views, since a rate can change while another page is open.
let last = {};

/** Returns what to say of the rate. `isUsersOwn` says that they have just set it, and `work` names the open data. */
export function rateNote({ rate, digest }, { isAutomatic, work }, isUsersOwn) {
  if (!rate) return "";
  if (isUsersOwn || work !== last.work) last = {};
  else if (rate !== last.rate) {
    const blanks = { before: formatNumber(last.rate, 7), now: formatNumber(rate, 7) };
    last.change = blanks.before !== blanks.now && [isAutomatic ? "rateNowAutomatic" : "rateChanged", blanks];
  } else if (digest !== last.digest) last.change = null;
  Object.assign(last, { rate, digest, work });
  return last.change ? say(...last.change) : "";
}
