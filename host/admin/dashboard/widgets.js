// The parts that pages are made of.
import { may } from "./access.js";
import { query } from "./api.js";
import { html } from "./dom.js";

const TONES = new Map([
  ["good", ["allow", "enforce"]],
  ["warn", ["hold", "alert", "redact", "medium", "moderate", "high"]],
  ["bad", ["deny", "failed", "critical"]],
]);

/** Its colour follows `tone`, or else the text. */
export function badge(text, tone) {
  const implied = [...TONES.keys()].find((name) => TONES.get(name).includes(text));
  return html(`span.badge.${tone ?? implied ?? "plain"}`, text);
}

export const chips = (texts, none = "none") =>
  texts.length ? html("span.chips", texts.map((text) => html("code.chip", text))) : html("span.muted", none);

export const button = (label, onclick, kind = "plain") => html(`button.${kind}`, { type: "button", onclick }, label);

/** A button for a change that only an administrator may make. */
export const adminButton = (...parts) => may("administer") && button(...parts);

export const link = (label, path, parameters = {}) => html("a", { href: path + query(parameters) }, label);

/** A titled box. `heading` is a title, or a title and the controls beside it. */
export function card(heading, ...body) {
  const [title, ...controls] = [heading].flat();
  return html("section.card", html("header", html("h2", title), html("div.controls", controls)), body);
}

/** Says why there is nothing here, and what to do about it. */
export const empty = (title, ...advice) => html("div.empty", html("strong", title), html("p", advice));

export const notice = (tone, ...text) => html(`p.notice.${tone}`, text);

/** `columns` maps each heading to the cell for a row. One that starts with `#` holds numbers. */
export function table(columns, rows, keyOf = () => null) {
  const cells = Object.entries(columns).map(([heading, cell]) => ({
    label: heading.replace(/^#/, ""),
    kind: heading.startsWith("#") ? "number" : heading ? "text" : "actions",
    cell,
  }));
  const line = (row) =>
    html("tr", { "data-key": keyOf(row) }, cells.map(({ label, kind, cell }) => html(`td.${kind}`, { "data-label": label }, html("div", [cell(row)]))));
  const headings = cells.map(({ label, kind }) => html(`th.${kind}`, { scope: "col" }, label || html("span.unseen", "Actions")));
  return html("table", html("thead", html("tr", headings)), html("tbody", rows.map(line)));
}

/** Names and values, less those that have no value. */
export const facts = (entries) =>
  html("dl", Object.entries(entries).filter(([, value]) => value).map(([name, value]) => [html("dt", name), html("dd", [value])]));

export const meter = (value, most, label) => html("progress", { value: value.rawJSON ?? value, max: most || 1, "aria-label": label });

/** Links that set one parameter of this page. The first choice is the default unless `usual` names another. */
export function choices(label, name, options, usual = Object.keys(options)[0]) {
  const chosen = new URLSearchParams(location.search).get(name) ?? usual;
  const option = ([value, text]) => html("a", { href: location.pathname + query({ [name]: value }), "aria-current": value === chosen && "true" }, text);
  return html("nav.choices", { "aria-label": label }, Object.entries(options).map(option));
}

export const periods = () => choices("Period", "period", { hour: "Hour", day: "Day", week: "Week", month: "Month" }, "day");

export const backlog = (records) =>
  records > 0 && notice("warn", `Still counting ${records.toLocaleString()} records. Totals and filters leave them out for now.`);
