// The log, newest first.
import { get, query } from "../api.js";
import { html } from "../dom.js";
import { moment } from "../format.js";
import { recordTable } from "../record.js";
import { backlog, badge, empty, link } from "../widgets.js";

export const title = "Audit log";
export const about = "Each decision was recorded before anything was forwarded.";
export const controls = ({ before, until }) => (before || until ? link("Back to the live log", "/audit") : badge("Live", "good"));
export const load = ({ until, ...conditions }) => get("/records", { ...conditions, until: until && new Date(until).toISOString() });

const REASONS = ["not_granted", "rule_denied", "rate_limited", "threat_intel", "prompt_injection", "dlp", "privilege_escalation", "approval_pending", "plugin_failure"];

export function filters(parameters) {
  const input = (label, name, attributes) => html("label", label, html("input", { name, value: parameters[name], ...attributes }));
  const select = (label, name, values) =>
    html("label", label, html("select", { name }, ["", ...values].map((value) => html("option", { value, selected: parameters[name] === value }, value || "any"))));
  const onsubmit = (event) => {
    event.preventDefault();
    location.assign(`/audit${query(Object.fromEntries(new FormData(event.target)))}`);
  };
  return html(
    "form.filters",
    { onsubmit, role: "search" },
    select("Kind", "kind", ["call", "result", "reload", "admin", "plan"]),
    select("Verdict", "verdict", ["allow", "hold", "deny"]),
    input("Agent", "agent"),
    input("Tool", "tool", { placeholder: "fs__*" }),
    input("Reason", "reason", { list: "reasons" }),
    html("datalist", { id: "reasons" }, REASONS.map((value) => html("option", { value }))),
    input("Before", "until", { type: "datetime-local" }),
    parameters.chain && input("Chain", "chain"),
    parameters.disagreed && select("Shadow disagrees", "disagreed", ["true"]),
    html("div.controls", html("button.primary", "Filter"), Object.keys(parameters).some((name) => name !== "before") && link("Clear", "/audit")),
  );
}

export function render({ records, next, searched_to, backlog: behind }, parameters) {
  const nothing = () => {
    if (next) return empty("No match so far", "Searched back to ", moment(searched_to), ".");
    return Object.keys(parameters).length ? empty("No record matches", link("Clear the filters", "/audit")) : empty("The log is empty", "Calls appear here as they are judged.");
  };
  return [
    backlog(behind),
    html("section.card.flush", records.length ? recordTable(records) : nothing()),
    next && html("p.paging", link("Older records", "/audit", { ...parameters, before: next })),
  ];
}
