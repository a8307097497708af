// The pipeline, its generations, and the way back.
import { get, request } from "../api.js";
import { ask } from "../dialog.js";
import { html } from "../dom.js";
import { count, duration, hash, moment, prose } from "../format.js";
import { recordTable } from "../record.js";
import { adminButton, badge, card, empty, facts, link, notice, periods, table } from "../widgets.js";

export const title = "Plugins";
export const about = "Each call and result passes these in order. They are swapped under traffic.";
export const controls = periods;

export async function load({ period }) {
  const [pipeline, reloads, disagreements] = await Promise.all([
    get("/plugins", { period }),
    get("/records", { kind: "reload", limit: 10 }),
    get("/records", { disagreed: true, limit: 5 }),
  ]);
  return { ...pipeline, reloads: reloads.records, disagreements: disagreements.records };
}

const sentence = (text) => prose(`${text[0].toUpperCase()}${text.slice(1)}.`);

const rollBack = ({ to, changes, warning }) =>
  ask({
    title: "Roll back",
    about: ["Every gateway on this configuration returns to the generation of ", moment(to), ", until its files change again. Which agents exist, and their keys, stay as they are now."],
    fields: [
      warning && notice("warn", html("strong", "Warning. "), sentence(warning)),
      changes.length ? html("ul.concerns", changes.map((change) => html("li", sentence(change)))) : html("p.muted", "The policy is the same in both generations."),
    ],
    verb: "Roll back",
    isDangerous: true,
    send: () => request("POST", "/api/rollback", { to }),
  });

const alarming = (number, tone) => (number ? badge(count(number), tone) : "0");

const PIPELINE = {
  Plugin: (plugin) => [html("strong", plugin.name), html("small", plugin.interfaces.join(", "))],
  Mode: (plugin) => badge(plugin.mode),
  Hash: (plugin) => hash(plugin.sha256),
  "#Judgements": (plugin) => count(plugin.judgements),
  "#Mean": (plugin) => duration(plugin.mean_micros),
  "#Slowest": (plugin) => duration(plugin.slowest_micros),
  "#Failures": (plugin) => alarming(plugin.failures, "bad"),
  "#Disagreed": (plugin) => (plugin.mode === "shadow" ? alarming(plugin.disagreements, "info") : "–"),
};

const RELOADS = {
  Time: (reload) => moment(reload.time),
  Gateway: (reload) => hash(reload.gateway),
  Outcome: (reload) => (reload.accepted ? badge(reload.rollback ? "rolled back" : "applied", "good") : [badge("refused", "bad"), html("small", prose(reload.error))]),
  Serving: (reload) => [`${reload.generation} `, hash(reload.generation_sha256)],
};

export const render = (data) => [
  data.reload_error && notice("bad", html("strong", "The last change was refused. "), prose(data.reload_error)),
  data.rolled_back && notice("warn", "This configuration is rolled back. Saving a change to its files ends that, and brings back what was rolled back, unless the change only adds or removes an agent or replaces a key."),
  data.warnings.map((warning) => notice("warn", prose(warning))),
  card("Pipeline", data.plugins.length ? table(PIPELINE, data.plugins) : empty("No plugin is configured", "Only agents' grants are checked.")),
  card(
    ["Generations", data.rollback && adminButton("Roll back", () => rollBack(data.rollback))],
    facts({ Serving: [`generation ${data.generation} `, hash(data.generation_sha256)], From: html("code", data.configuration) }),
    data.reloads.length ? table(RELOADS, data.reloads) : html("p.muted", "Nothing has been reloaded yet."),
  ),
  card(
    ["Shadow disagreements", data.disagreements.length > 0 && link("All of them", "/audit", { disagreed: true })],
    data.disagreements.length ? recordTable(data.disagreements) : empty("None", "A plugin with ", html("code", 'mode = "shadow"'), " is tried on real traffic, and changes nothing."),
  ),
];
