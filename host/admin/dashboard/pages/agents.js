// Agents with their rights, and the gateways that serve them.
import { get, request, route } from "../api.js";
import { ask, field } from "../dialog.js";
import { html } from "../dom.js";
import { count, hash, moment, plural } from "../format.js";
import { isPerson, remember, who } from "../people.js";
import { adminButton, badge, card, chips, empty, facts, link, periods, table } from "../widgets.js";

export const title = "Agents";
export const about = "Who may call what, and what they have done.";
export const controls = () => [periods(), adminButton("New agent", create, "primary")];

export async function load({ period }) {
  const [agents, gateways] = await Promise.all([get("/agents", { period }), get("/gateways")]);
  remember(agents);
  return { agents, gateways };
}

const lines = (text) => text.split("\n").map((line) => line.trim()).filter(Boolean);

const create = () =>
  ask({
    title: "New agent",
    about: "It is added to the configuration file, and gets a key.",
    fields: [
      field("Id", "id", { required: true }),
      field("Mission", "mission"),
      field("Groups", "groups", { rows: 2 }, "One a line. It gets the rights of each."),
      field("May call", "may_call", { rows: 3, placeholder: "fs__*:read" }, "One grant a line: a tool glob, perhaps with an operation."),
      field("May delegate", "may_delegate", { rows: 2 }),
    ],
    verb: "Create",
    send: ({ id, mission, groups, may_call, may_delegate }) =>
      request("POST", "/api/agents", { id, mission: mission || null, groups: lines(groups), may_call: lines(may_call), may_delegate: lines(may_delegate) }),
  });

const rotate = ({ id, key_env }) =>
  ask({
    title: `Rotate the key of ${id}`,
    about: `The old key stops working at once.${key_env ? ` The variable ${key_env} is then no longer read, so unset it before the next start.` : ""}`,
    verb: "Rotate",
    isDangerous: true,
    send: () => request("POST", route`/agents/${id}/key`),
  });

const suspend = ({ id }) =>
  ask({
    title: `Suspend ${who(id)}`,
    about: isPerson(id)
      ? "Every gateway on this store denies their calls from now on, and those of workers that act for them. They lose their role here too."
      : "Every gateway on this store denies its calls from now on, and those of workers that act for it.",
    verb: "Suspend",
    isDangerous: true,
    send: () => request("POST", route`/agents/${id}/suspend`),
  });

const resume = ({ id }) => ask({ title: `Resume ${who(id)}`, about: "Calls are judged as usual again.", verb: "Resume", send: () => request("POST", route`/agents/${id}/resume`) });

function agentCard(agent) {
  const box = card(
    [who(agent.id), isPerson(agent.id) && badge("Person", "info"), agent.suspended_since && badge("Suspended", "bad"), agent.delegated_only && badge("Delegated only", "info")],
    !isPerson(agent.id) && html("p.muted", agent.configured ? agent.mission : "Seen in the log; it is not in this gateway's configuration."),
    facts({
      Groups: agent.groups.length && chips(agent.groups),
      "May call": agent.configured && chips(agent.may_call, "nothing"),
      "May delegate": agent.may_delegate.length && chips(agent.may_delegate),
      "May not call": agent.may_not_call.length && chips(agent.may_not_call),
      Activity: agent.calls ? [link(plural(agent.calls, "call"), "/audit", { agent: agent.id }), `, ${count(agent.denied)} denied, last at `, moment(agent.last_call)] : "no calls in this period",
    }),
    html(
      "div.controls",
      agent.configured && adminButton(agent.has_key ? "Rotate key" : "Make a key", () => rotate(agent)),
      agent.suspended_since ? adminButton("Resume", () => resume(agent)) : adminButton("Suspend", () => suspend(agent)),
    ),
  );
  box.dataset.key = agent.id;
  return box;
}

const state = (gateway) =>
  html(
    "span.chips",
    gateway.quiet ? badge("quiet", "bad") : badge("running", "good"),
    gateway.drifted && badge("drifted", "warn"),
    gateway.reload_error && badge("reload refused", "warn"),
    gateway.this && badge("this one", "info"),
  );

const GATEWAYS = {
  Gateway: (gateway) => [html("code", gateway.command), html("small", `${gateway.host}, process ${gateway.pid}`)],
  State: state,
  Configuration: (gateway) => html("code", gateway.configuration),
  Generation: (gateway) => [`${gateway.generation} `, hash(gateway.generation_sha256)],
  "Last heartbeat": (gateway) => moment(gateway.seen),
};

export const render = ({ agents, gateways }) => [
  agents.length ? html("div.columns", agents.map(agentCard)) : html("section.card", empty("There is no agent yet", "Make one, and give its key to an MCP client.")),
  card("Gateways", table(GATEWAYS, gateways.toSorted((one, other) => one.started.localeCompare(other.started)))),
];
