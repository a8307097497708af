// The dispatch plans that have been recorded.
import { get } from "../api.js";
import { html } from "../dom.js";
import { count, hash, moment, plural } from "../format.js";
import { badge, card, empty, facts, link, meter, notice, table } from "../widgets.js";

export const title = "Crisis plans";
export const about = "Each plan's own plan.html has its map, evidence and reasoning.";
export const load = ({ before }) => get("/records", { kind: "plan", limit: 5, before });

/** As plan.html shows it: rounding never gives 0% or 100%. */
function percent(share) {
  if (share > 0 && share < 0.01) return "<1%";
  return share > 0.99 && share < 1 ? "99%" : `${Math.round(100 * share)}%`;
}

const number = (value) => Number(value.rawJSON ?? value);

function coverage(row, isEstimate) {
  if (row.coverage === null) return html("span.muted", "need unknown");
  const share = number(row.coverage);
  return html("div.coverage", meter(share, 1, "Coverage"), percent(share) + (isEstimate ? " est." : ""));
}

const itemColumns = (hasEstimates) => ({
  Item: ({ item, unit }) => (unit && !item.includes(unit) ? `${item} (${unit})` : item),
  "#Need": ({ need }) => count(need),
  "#Shipped": ({ shipped }) => count(shipped),
  Coverage: (row) => coverage(row, hasEstimates),
});

const INCIDENTS = {
  Place: ({ place, flags = [], already_supplied }) => [place, " ", html("span.chips", flags.map((flag) => badge(flag, "warn")), already_supplied ? badge("already supplied", "good") : null)],
  Severity: ({ severity }) => badge(severity),
  "#People": ({ affected, estimate }) => (estimate ? `about ${count(estimate)}` : affected === null ? "unknown" : count(affected)),
  Coverage: (row) => coverage(row, row.estimate),
};

function amount(used, most) {
  const shown = (value) => number(value).toLocaleString(undefined, { maximumFractionDigits: number(value) < 100 ? 1 : 0 });
  return used === null ? "unknown" : shown(used) + (most === null ? "" : ` of ${shown(most)}`);
}

const DEPOTS = {
  Depot: ({ depot }) => depot,
  "#Shipments": ({ shipments }) => count(shipments),
  "#Load, kg": ({ kg, capacity }) => amount(kg, capacity.kg),
  "#Load, m³": ({ m3, capacity }) => amount(m3, capacity.m3),
};

/** The newest plan, unless it has hard stops and the same batch was planned whole into files that are still there. */
function current(records) {
  const isKept = (record, index) => records.findIndex(({ folder }) => folder === record.folder) === index;
  const isWhole = (record, index) => record.batch === records[0].batch && record.counts.hard_stops === 0 && isKept(record, index);
  return records.find(isWhole) ?? records[0];
}

function outcome({ counts, optimal }) {
  if (counts.hard_stops > 0) return badge("Hard stop", "bad");
  if (counts.shipments === 0) return badge("Nothing ships", "warn");
  return optimal ? badge("Optimal", "good") : badge("Not optimal");
}

// Records of earlier releases lack the fields that have a default here.
function plan(record, title) {
  const { time, counts, items, incidents, folder, allocator, allocator_sha256, plan_sha256, nothing_ships, notices = [], depots = [], stops = [] } = record;
  const stopped = stops.map(({ id, place }) => place ?? id).join(", ");
  return card(
    [html("span", `${title}: ${folder.split("/").at(-1)}, `, moment(time)), outcome(record)],
    counts.shipments === 0 && notice("warn", nothing_ships ?? "Nothing ships."),
    counts.hard_stops > 0 && notice("bad", `Hard stop: ${plural(counts.hard_stops, "incident is", "incidents are")} not verified, and got nothing${stopped && `: ${stopped}`}.`),
    notices.length > 0 && notice("warn", notices.map((sentence) => [sentence, html("br")])),
    facts({
      Serves: `${count(counts.served)} of ${plural(counts.incidents + counts.hard_stops, "incident")}, in ${plural(counts.shipments, "shipment")}`,
      "Left out": `${plural(counts.rejected_claims, "rejected claim")}, ${plural(counts.alerts, "quarantined text")}`,
      Allocator: counts.shipments > 0 && [allocator, " ", hash(allocator_sha256)],
      Page: [html("code", `${folder}/plan.html`), " ", hash(plan_sha256)],
    }),
    html("div.columns.apart", html("div", incidents.length > 0 && table(INCIDENTS, incidents)), html("div", table(itemColumns(counts.estimates > 0), items), depots.length > 0 && table(DEPOTS, depots))),
    counts.incidents > incidents.length && html("p.muted", `And ${count(counts.incidents - incidents.length)} more incidents.`),
  );
}

export function render({ records, next }) {
  if (!records.length) return html("section.card", empty("No plan has been made", "Make one with ", html("code", "wardpost crisis plan"), ", or see ", html("code", "wardpost demo crisis"), "."));
  const chosen = new URLSearchParams(location.search).has("before") ? undefined : current(records);
  const isLater = (record) => records.indexOf(record) < records.indexOf(chosen);
  const others = records.filter((record) => record !== chosen).map((record) => plan(record, isLater(record) ? "Incomplete copy" : "Earlier plan"));
  return [chosen && plan(chosen, "Current plan"), others, next && html("p.paging", link("Older plans", "/crisis", { before: next }))];
}
