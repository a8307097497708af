// The dispatch plans that have been recorded.
import { get } from "../api.js";
import { html } from "../dom.js";
import { count, hash, moment, plural } from "../format.js";
import { badge, card, empty, facts, link, meter, notice, table } from "../widgets.js";

export const title = "Crisis plans";
export const about = "Each plan's own plan.html has its map, evidence and reasoning.";
export const load = ({ before }) => get("/records", { kind: "plan", limit: 5, before });

function coverage(row) {
  if (row.coverage === null) return html("span.muted", "need unknown");
  const share = Number(row.coverage.rawJSON ?? row.coverage);
  return html("div.coverage", meter(share, 1, "Coverage"), `${Math.floor(100 * share)}%`);
}

const ITEMS = {
  Item: ({ item, unit }) => (unit && !item.includes(unit) ? `${item} (${unit})` : item),
  "#Need": ({ need }) => count(need),
  "#Shipped": ({ shipped }) => count(shipped),
  Coverage: coverage,
};

const INCIDENTS = {
  Place: ({ place }) => place,
  Severity: ({ severity }) => badge(severity),
  "#People": ({ affected }) => (affected === null ? "unknown" : count(affected)),
  Coverage: coverage,
};

const plan = ({ time, counts, optimal, items, incidents, folder, allocator, allocator_sha256, plan_sha256 }) =>
  card(
    [html("span", "Plan of ", moment(time)), optimal ? badge("Optimal", "good") : badge("Not optimal")],
    counts.hard_stops > 0 && notice("bad", `Hard stop: ${plural(counts.hard_stops, "incident is", "incidents are")} not verified, and got nothing.`),
    facts({
      Serves: `${count(counts.served)} of ${plural(counts.incidents, "incident")}, in ${plural(counts.shipments, "shipment")}`,
      "Left out": `${plural(counts.rejected_claims, "rejected claim")}, ${plural(counts.alerts, "quarantined text")}`,
      Allocator: [allocator, " ", hash(allocator_sha256)],
      Files: [html("code", folder), " ", hash(plan_sha256)],
    }),
    html("div.columns.apart", html("div", table(INCIDENTS, incidents)), html("div", table(ITEMS, items))),
    counts.incidents > incidents.length && html("p.muted", `And ${count(counts.incidents - incidents.length)} more incidents.`),
  );

export function render({ records, next }) {
  if (!records.length) return html("section.card", empty("No plan has been made", "Make one with ", html("code", "wardpost crisis plan"), ", or see ", html("code", "wardpost demo crisis"), "."));
  return [records.map(plan), next && html("p.paging", link("Older plans", "/crisis", { before: next }))];
}
