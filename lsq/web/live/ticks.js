// Where an axis has its ticks, and what they say.
import { formatNumber } from "./format.js";

const [SECOND, MINUTE, HOUR, DAY] = [1e3, 6e4, 36e5, 864e5];
const TIME_STEPS = [1, 2, 5, 10, 30]
  .map((n) => n * SECOND)
  .concat(
    [1, 2, 5, 10, 30].map((n) => n * MINUTE),
    [1, 2, 3, 6, 12].map((n) => n * HOUR),
    [1, 2, 7, 14].map((n) => n * DAY),
  );

function roundStep(rough) {
  const power = 10 ** Math.floor(Math.log10(rough));
  return power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
}

function multiples(low, high, step) {
  const first = Math.ceil(low / step);
  const count = Math.min(Math.floor(high / step) - first + 1, 50);
  return Array.from({ length: count > 0 ? count : 0 }, (_, i) => (first + i) * step);
}

function linear(low, high, count, isWhole) {
  const step = Math.max(roundStep((high - low) / count), isWhole ? 1 : 0);
  const digits = Math.ceil(Math.log10(Math.max(Math.abs(low), Math.abs(high)) / step)) + 1;
  return multiples(low, high, step).map((value) => [value, formatNumber(value, Math.min(Math.max(digits, 1), 16))]);
}

/** The ends and the places are powers of ten. */
function logarithmic(low, high, count) {
  if (high - low < 1.5) return linear(10 ** low, 10 ** high, count).map(([value, text]) => [Math.log10(value), text]);
  return multiples(low, high, Math.ceil((high - low) / count)).map((power) => [power, formatNumber(10 ** power, 1)]);
}

function dates(low, high, count, isClock) {
  const rough = (high - low) / count;
  const iso = (time) => new Date(time).toISOString();
  const step = rough < SECOND / 2 ? Math.max(roundStep(rough), 1) : TIME_STEPS.find((own) => own >= rough);
  if (isClock || step < DAY) {
    const end = step < SECOND ? 23 : step < MINUTE ? 19 : 16;
    const hours = (time) => String(Math.floor(time / HOUR)).padStart(2, "0") + iso(time).slice(13, end);
    const calendar = (time) => (time % DAY ? iso(time).slice(11, end) : iso(time).slice(0, 10));
    return multiples(isClock ? Math.max(low, 0) : low, high, step ?? HOUR * roundStep(rough / HOUR)).map((time) => [
      time,
      (isClock ? hours : calendar)(time),
    ]);
  }
  if (step) return multiples(low, high, step).map((time) => [time, iso(time).slice(0, 10)]);
  const months =
    [1, 2, 3, 6].find((own) => own * 31 * DAY >= rough) ?? 12 * Math.max(roundStep(rough / (365 * DAY)), 1);
  const index = (time) => 12 * new Date(time).getUTCFullYear() + new Date(time).getUTCMonth();
  return multiples(index(low) + 1, index(high), months).map((month) => {
    const time = new Date(0).setUTCFullYear(Math.floor(month / 12), month % 12);
    return [time, iso(time).slice(0, months < 12 ? 7 : 4)];
  });
}

/** Pairs of a place and its text, about `count` of them at most. `type` is log, whole, calendar, clock or none. */
export function ticks([low, high], count, type) {
  if (type === "none" || !(high > low)) return [];
  if (type === "log") return logarithmic(low, high, count);
  if (type === "calendar" || type === "clock") return dates(low, high, Math.max(count * 0.8, 2), type === "clock");
  return linear(low, high, count, type === "whole");
}
