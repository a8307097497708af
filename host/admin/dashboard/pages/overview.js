// Traffic over time, and what needs attention.
import { get } from "../api.js";
import { bars } from "../chart.js";
import { html } from "../dom.js";
import { count, duration, plural, words } from "../format.js";
import { backlog, card, empty, link, meter, periods } from "../widgets.js";

export const title = "Overview";
export const about = "Every gateway and wrapped server on this store.";
export const controls = periods;
export const load = ({ period }) => get("/overview", { period });

const CONCERNS = {
  pending_approvals: ["/approvals", "call waits for approval", "calls wait for approval"],
  changed_tools: ["/approvals", "pinned tool has changed", "pinned tools have changed"],
  refused_reloads: ["/plugins", "change to the configuration was refused"],
  plugin_failures: ["/plugins", "plugin failure"],
  stale_feeds: ["/threat-intel", "feed is stale", "feeds are stale"],
  expiring_credentials: ["/credentials", "credential is expired or within a week of it", "credentials are expired or within a week of it"],
  suspended_agents: ["/agents", "agent is suspended", "agents are suspended"],
  quiet_gateways: ["/agents", "gateway has gone quiet", "gateways have gone quiet"],
  drifted_gateways: ["/agents", "gateway serves another policy", "gateways serve another policy"],
};

function attention(counts) {
  const concerns = Object.entries(CONCERNS).filter(([key]) => counts[key]);
  if (!concerns.length) return empty("Nothing needs you", "Held calls, refused reloads and stale feeds show up here.");
  return html("ul.concerns", concerns.map(([key, [path, ...wording]]) => html("li", link(plural(counts[key], ...wording), path))));
}

function reasons(top) {
  if (!top.length) return empty("Nothing was stopped or flagged");
  const line = ({ reason, count: times }) => html("li", link(words(reason), "/audit", { reason }), meter(times, top[0].count, reason), html("span", count(times)));
  return html("ul.ranking", top.map(line));
}

const tile = (label, value, note) => html("div.tile", html("span.muted", label), html("strong", value), html("small", note));

export function render(data) {
  const [allowed, held, denied] = ["allowed", "held", "denied"].map((key) => data.steps.reduce((sum, step) => sum + step[key], 0));
  const calls = allowed + held + denied;
  const chart = (name, series, format) => card(name, bars(name, data.steps, data.step_seconds, series, format));
  const verdicts = { allowed: { label: "Allowed", tone: "info" }, held: { label: "Held", tone: "warn" }, denied: { label: "Denied", tone: "bad" } };
  return [
    backlog(data.backlog),
    html(
      "div.tiles",
      tile("Calls", count(calls), `${count(held)} held for approval`),
      tile("Denied", count(denied), calls ? `${((100 * denied) / calls).toFixed(1)}% of calls` : "no calls in this period"),
      tile("Judging", duration(data.judging_micros), "mean, for a call or a result"),
      tile("Whole call", duration(data.call_micros), "mean, with the tool's own time"),
    ),
    calls
      ? html("div.columns", chart("Calls", verdicts, count), chart("Judging time", { judging_micros: { label: "Mean", tone: "info" } }, duration))
      : card("Calls", empty("No calls in this period", "Point an agent at ", html("code", `${location.origin}/mcp`), ", or put ", html("code", "wardpost wrap --"), " before a server's command.")),
    html("div.columns", card("Needs attention", attention(data.attention)), card("Top reasons", reasons(data.reasons))),
  ];
}
