// Numbers, times and codes as people read them.
import { html } from "./dom.js";

const NONE = "–";

export const count = (number) => Number(number.rawJSON ?? number).toLocaleString();

export const plural = (number, one, many = `${one}s`) => `${count(number)} ${number === 1 ? one : many}`;

export function duration(micros) {
  if (micros === null || micros === undefined) return NONE;
  if (micros < 1000) return `${Math.round(micros)} µs`;
  const [value, unit] = micros < 1e6 ? [micros / 1e3, "ms"] : [micros / 1e6, "s"];
  return `${value.toLocaleString(undefined, { maximumSignificantDigits: 3 })} ${unit}`;
}

/** The time of day, with the date unless that is today. */
export function moment(time) {
  if (!time) return NONE;
  const [date, now] = [new Date(time), new Date()];
  const day = date.toDateString() === now.toDateString() ? {} : { month: "short", day: "numeric" };
  const year = date.getFullYear() === now.getFullYear() ? undefined : "numeric";
  const shown = date.toLocaleString(undefined, { year, ...day, hour: "2-digit", minute: "2-digit", second: "2-digit", hourCycle: "h23" });
  return html("time", { datetime: time, title: time }, shown);
}

export const hash = (digits) => (digits ? html("code.hash", { title: digits }, digits.slice(0, 12)) : NONE);

const REASONS = new Map([
  ["threat_intel", "Threat Intel"],
  ["dlp", "Data Loss"],
  ["approval_pending", "Needs Approval"],
]);

/** `prompt_injection` as `Prompt Injection`. */
export const words = (code) => REASONS.get(code) ?? code.replaceAll("_", " ").replace(/\b[a-z]/g, (letter) => letter.toUpperCase());

/** A sentence of the gateway's, with what it puts in backticks as code. */
export const prose = (text) => text?.split(/`([^`]+)`/).map((part, index) => (index % 2 ? html("code.chip", part) : part));

export const json = (value) => html("pre", { tabindex: 0 }, JSON.stringify(value, null, 2));
