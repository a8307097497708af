// Audit records: as rows of a table, and one call's trace.
import { isOwn, may } from "./access.js";
import { request, route } from "./api.js";
import { ask, show } from "./dialog.js";
import { html } from "./dom.js";
import { duration, hash, json, moment, prose, words } from "./format.js";
import { callers, who } from "./people.js";
import { badge, button, chips, facts, link, notice, table } from "./widgets.js";

function badges(record) {
  const alerts = new Set(record.alerts?.map((alert) => alert.reason));
  alerts.delete(record.reason);
  return html(
    "span.chips",
    record.reason && badge(words(record.reason), record.verdict === "hold" ? "warn" : "bad"),
    [...alerts].map((reason) => badge(words(reason), "warn")),
    record.detail?.approved_by && badge("Approved", "good"),
    record.verdict === "allow" && record.detail?.exceptions && badge("Exception", "good"),
    record.plugins?.some((plugin) => plugin.disagrees) && badge("Shadow Disagrees", "info"),
    record.chain_id && badge("Delegated", "info"),
    record.kind === "reload" && badge(record.accepted ? "Applied" : "Refused", record.accepted ? "good" : "bad"),
  );
}

function subject(record) {
  if (record.kind === "reload") return `generation ${record.generation}${record.rollback ? ", by rollback" : ""}`;
  if (record.kind === "plan") return "dispatch plan";
  if (record.kind === "admin") {
    const target = ["tool", "indicator", "feed", "id", "agent"].map((key) => record.detail?.[key]).find((value) => typeof value === "string");
    return [record.action, " ", target && html("code", target)];
  }
  const delegate = record.tool === "delegate_to" && record.arguments?.agent;
  return [html("code", record.tool), typeof delegate === "string" && [" ", html("code.muted", delegate.slice(0, 64))]];
}

const COLUMNS = {
  Time: (record) => moment(record.time),
  Kind: (record) => record.kind,
  Verdict: (record) => record.verdict && badge(record.verdict),
  Who: (record) => (record.agent ? who(record.agent, record.person) : record.by),
  What: subject,
  Why: badges,
  "": (record) => button("Details", () => (record.call_id ? showCall(record.call_id, record) : show(words(record.kind), json(record))), "quiet"),
};

export const recordTable = (records) => html("div.records", table(COLUMNS, records, (record) => `${record.gateway} ${record.seq}`));

/** What a call's record or a request for approval shows of the arguments. */
export function argumentsOf({ arguments: shown, arguments_altered: altered }) {
  const caveat = { masked: "Secrets are masked.", cut: "Long values are shortened where it says “cut”, and any secrets are masked.", withheld: "They are withheld, as a masking plugin failed." };
  // The first release stored the start of long arguments as one string.
  const isText = altered === "cut" && typeof shown === "string";
  return [isText ? html("pre", { tabindex: 0 }, shown) : json(shown), altered && notice("warn", "These are not all of the arguments. ", caveat[altered])];
}

const finding = ({ plugin, rule, severity, action, shadow, field, start, end, fragment, payload_sha256 }) =>
  html(
    "div.finding",
    html("p", badge(severity), " ", html("code", rule ?? plugin), ` in bytes ${start} to ${end} of `, html("code", field || "the text"), " ", badge(shadow ? `would ${action}` : action)),
    fragment === null ? html("p.muted", "The text is or may be a secret, so it is not kept.") : html("pre.removed", { tabindex: 0 }, fragment),
    payload_sha256 && html("small", "Hash of the whole text: ", hash(payload_sha256)),
  );

/** Each plugin and rule among `alarms`, once. */
export const alarmNames = (alarms) => chips([...new Set(alarms.map(({ plugin, rule }) => (rule ? `${plugin}: ${rule}` : plugin)))]);

function allow(record, always) {
  const calls = always && record.allowable.hashes.file ? "whenever it reads or changes this file" : `${always ? "whenever" : "the next time that"} it makes this call`;
  const verb = always ? "Always allow" : "Allow once";
  ask({
    title: `${verb}: ${record.tool}`,
    about: `These alarms will not stop ${who(record.agent, record.person)} ${calls}:`,
    fields: [alarmNames(record.allowable.alarms), argumentsOf(record)],
    verb,
    send: () => request("POST", route`/decisions/${record.id}/allow`, { always }),
  });
}

const judgement = (record) =>
  html(
    "section.judgement",
    html("h3", record.kind === "call" ? "The call " : `The ${record.origin} `, badge(record.verdict), " ", badges(record)),
    record.message && html("p", prose(record.message)),
    record.allowable && may("administer") && !isOwn(record) && html("div.controls", button("Allow once", () => allow(record, false)), button("Always allow", () => allow(record, true))),
    facts({
      Decision: html("code", record.id),
      Recorded: [moment(record.time), " by gateway ", hash(record.gateway), `, number ${record.seq}`],
      Generation: [`${record.generation} `, hash(record.generation_sha256)],
      "Labels added": record.labels_added && chips(record.labels_added),
      Detail: Object.keys(record.detail).length && json(record.detail),
    }),
    record.plugins.length
      ? table(
          {
            Plugin: (plugin) => [plugin.name, " ", plugin.shadow && badge(plugin.disagrees ? "shadow, disagrees" : "shadow", "info")],
            Answer: (plugin) => badge(plugin.answer),
            Why: (plugin) => plugin.error ?? [plugin.reason, plugin.rule].filter(Boolean).join(": "),
            "#Time": (plugin) => duration(plugin.micros),
          },
          record.plugins,
        )
      : html("p.muted", "No plugin was asked."),
    record.findings.map(finding),
    record.findings_omitted && html("p.muted", `And ${record.findings_omitted} more findings.`),
  );

/** `known` is a record of it that is at hand already. */
export async function showCall(id, known) {
  let records = [];
  try {
    records = await request("GET", route`/calls/${id}`);
  } catch (error) {
    if (!known) return show("Call", notice("bad", error.message));
  }
  if (known && !records.some((record) => record.id === known.id)) records.push(known);
  const [call] = records;
  if (!call) return show("Call", notice("warn", "Its records are no longer in the log."));
  show(
    call.tool,
    facts({
      Agent: callers(call),
      Operation: call.operation,
      Call: html("code", id),
      Run: [html("code", call.run), " ", chips(call.labels, "no labels")],
      Chain: call.chain_id && link(call.chain_id, "/audit", { chain: call.chain_id }),
      Arguments: argumentsOf(call),
    }),
    records.map(judgement),
  ).classList.add("wide");
}
