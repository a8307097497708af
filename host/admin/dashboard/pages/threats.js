// Indicators that matched, and the feeds that they come from.
import { get, request, route } from "../api.js";
import { ask, field } from "../dialog.js";
import { html } from "../dom.js";
import { count, moment } from "../format.js";
import { recordTable } from "../record.js";
import { adminButton, badge, card, empty, link, periods, table } from "../widgets.js";

export const title = "Threat intel";
export const about = "Known-bad paths, hosts, hashes and commands in calls and results.";
export const controls = periods;

export async function load({ period }) {
  const [threats, { records }] = await Promise.all([get("/threats", { period }), get("/records", { reason: "threat_intel", limit: 10 })]);
  return { ...threats, records };
}

const subscribe = (plugin) =>
  ask({
    title: "Subscribe to a feed",
    about: "A plain list, a hosts file, CSV, JSON lines, STIX, TAXII or MISP, zipped or not. It is added to the configuration file.",
    fields: [field("Name", "name", { required: true }), field("URL", "url", { required: true, type: "url" })],
    verb: "Subscribe",
    send: (feed) => request("POST", route`/plugins/${plugin}/feeds`, feed),
  });

const unsubscribe = (plugin, name) =>
  ask({
    title: `Unsubscribe from ${name}`,
    about: "Its indicators stop matching.",
    verb: "Unsubscribe",
    isDangerous: true,
    send: () => request("DELETE", route`/plugins/${plugin}/feeds/${name}`),
  });

const suppress = (plugin, indicator) =>
  ask({
    title: "Suppress an indicator",
    about: `The plugin ${plugin} no longer objects to it, whichever feed lists it.`,
    fields: [field("Indicator", "indicator", { required: true, value: indicator })],
    verb: "Suppress",
    isDangerous: true,
    send: (body) => request("POST", route`/plugins/${plugin}/suppress`, body),
  });

const restore = (plugin, indicator) =>
  ask({ title: "Match it again", about: indicator, verb: "Restore", send: () => request("POST", route`/plugins/${plugin}/unsuppress`, { indicator }) });

function feeds({ name: plugin, detail, subscriptions, suppressed }) {
  const loaded = Array.isArray(detail.feeds) ? detail.feeds : [];
  const named = (list, name) => list.find((feed) => feed.name === name);
  const names = new Set([...loaded, ...subscriptions].map((feed) => feed.name));
  const rows = [...names].map((name) => ({ name, ...named(loaded, name), subscription: named(subscriptions, name) }));
  const freshness = ({ name, subscription }) => {
    if (!subscription) return html("span.muted", name === "curated" ? "built in" : "a local file");
    return [badge(subscription.stale ? "stale" : "fresh", subscription.stale ? "bad" : "good"), " ", subscription.last_success ? moment(subscription.last_success) : "no copy yet", subscription.error && html("small", subscription.error)];
  };
  const columns = {
    Feed: (feed) => feed.name,
    Format: (feed) => feed.format,
    "#Indicators": (feed) => (feed.indicators === 0 ? badge("none", "warn") : count(feed.indicators ?? 0)),
    "#Skipped": (feed) => count(feed.skipped ?? 0),
    Freshness: freshness,
    "": (feed) => feed.subscription && adminButton("Unsubscribe", () => unsubscribe(plugin, feed.name), "quiet"),
  };
  return card(
    [html("span", "Feeds ", html("code.chip", plugin)), adminButton("Suppress an indicator", () => suppress(plugin)), adminButton("Subscribe", () => subscribe(plugin), "primary")],
    table(columns, rows, (feed) => feed.name),
    suppressed.length > 0 &&
      table({ Suppressed: (indicator) => html("code", indicator), "": (indicator) => adminButton("Restore", () => restore(plugin, indicator), "quiet") }, suppressed, String),
  );
}

export function render({ plugins, indicators, records }) {
  // Feeds of two plugins may have one name. Where a match does not say whose it is, the operator chooses.
  const hasFeed = ({ detail }, feed) => detail.feeds?.some?.(({ name }) => name === feed);
  const owners = (match) => plugins.filter((plugin) => (match.plugin ? plugin.name === match.plugin : hasFeed(plugin, match.feed)));
  const action = (match) =>
    owners(match).map(({ name, suppressed }, _index, all) => {
      const where = all.length > 1 ? ` in ${name}` : "";
      return suppressed.includes(match.indicator) ? badge(`suppressed${where}`) : adminButton(`Suppress${where}`, () => suppress(name, match.indicator), "quiet");
    });
  const columns = {
    Indicator: (match) => html("code", match.indicator),
    Feed: (match) => [match.feed, plugins.length > 1 && match.plugin && html("small", match.plugin)],
    Severity: (match) => badge(match.severity),
    "#Matches": (match) => count(match.count),
    Last: (match) => moment(match.last),
    "": action,
  };
  return [
    card("Trending indicators", indicators.length ? table(columns, indicators, (match) => `${match.plugin} ${match.indicator}`) : empty("Nothing matched in this period")),
    records.length > 0 && card(["Latest matches", link("All matches", "/audit", { reason: "threat_intel" })], recordTable(records)),
    plugins.length ? plugins.map(feeds) : card("Feeds", empty("This gateway has no threat feed", "Add a plugin whose source is ", html("code", "builtin:threat-feed"), ".")),
  ];
}
