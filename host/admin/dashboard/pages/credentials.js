// Secrets that the gateway fills in. A value goes in, and never comes out.
import { get, request, route } from "../api.js";
import { ask, field } from "../dialog.js";
import { html } from "../dom.js";
import { moment } from "../format.js";
import { adminButton, badge, card, empty, facts, table } from "../widgets.js";

export const title = "Credentials";
export const about = "Agents write a placeholder. No page, plugin or log ever sees a value.";
export const controls = () => adminButton("Add a credential", () => set(), "primary");
export const load = () => get("/credentials");

const expiryHint = (expires) => {
  if (!expires) return "Leave it empty for never.";
  return new Date(expires) < new Date() ? ["It expired at ", moment(expires), ", and stays so if this is empty."] : ["Leave it empty to keep ", moment(expires), "."];
};

/** Adds a credential, or rotates the `known` one. The gateway checks which it is, since another tab may have changed that. */
const set = (known) =>
  ask({
    title: known ? `Rotate ${known.id}` : "Add a credential",
    about: known ? "It keeps its grants, and running gateways follow at once." : "With no grant it serves only upstreams' own settings.",
    fields: [
      !known && field("Id", "id", { required: true }),
      field("Value", "value", { required: true, rows: 2, class: "secret" }),
      field("Expires", "expires", { type: "datetime-local" }, expiryHint(known?.expires)),
      known?.expires && html("label.check", html("input", { type: "checkbox", name: "forever" }), "Remove the expiry"),
    ],
    verb: known ? "Rotate" : "Add",
    send: async ({ id = known.id, value, expires, forever }) => {
      if (expires && forever) throw new Error("Give a new expiry or remove it, not both.");
      const expiry = (expires && { expires: new Date(expires) }) || (forever && { expires: null });
      return request("PUT", route`/credentials/${id}`, { value: value.replace(/\r?\n$/, ""), mode: known ? "rotate" : "add", ...expiry });
    },
  });

const grant = async (id) =>
  ask({
    title: `Grant ${id}`,
    about: "One agent may have it filled into one argument of these tools.",
    fields: [
      field("Agent", "agent", { required: true, list: "agents" }),
      html("datalist", { id: "agents" }, (await get("/agents").catch(() => [])).map((agent) => html("option", { value: agent.id }))),
      field("Tools", "tool", { required: true, placeholder: "billing__*" }),
      field("Argument", "arg", { required: true, placeholder: "api_key" }, "Its name, or a JSON Pointer such as /headers/Authorization."),
    ],
    verb: "Grant",
    send: (body) => request("POST", route`/credentials/${id}/grants`, body),
  });

const revoke = (id, agent) =>
  ask({
    title: agent ? `Withdraw ${id} from ${agent}` : `Revoke ${id}`,
    about: agent ? "All of this agent's grants of it end." : "Its value and its grants are forgotten, and calls that need it are denied.",
    verb: agent ? "Withdraw" : "Revoke",
    isDangerous: true,
    send: () => request("DELETE", agent ? route`/credentials/${id}?agent=${agent}` : route`/credentials/${id}`),
  });

function credential({ id, version, set_at, expires, last_used, grants }) {
  const columns = {
    Agent: ({ agent }) => agent,
    Tools: ({ tool }) => html("code", tool),
    Argument: ({ arg }) => html("code", arg),
    "": ({ agent }) => adminButton("Withdraw", () => revoke(id, agent), "quiet"),
  };
  const box = card(
    [id, expires && new Date(expires) < new Date() && badge("Expired", "bad")],
    facts({
      Placeholder: html("code", `\${credential:${id}}`),
      Value: [`version ${version}, set `, moment(set_at)],
      Expires: expires && moment(expires),
      "Last used": last_used ? moment(last_used) : "never",
    }),
    grants.length ? table(columns, grants) : html("p.muted", "No agent may use it in arguments."),
    html("div.controls", adminButton("Grant", () => grant(id)), adminButton("Rotate", () => set({ id, expires })), adminButton("Revoke", () => revoke(id))),
  );
  box.dataset.key = id;
  return box;
}

export const render = (credentials) =>
  credentials.length
    ? html("div.columns", credentials.map(credential))
    : html("section.card", empty("There is no credential yet", "Add one, and write ", html("code", "${credential:ID}"), " in an upstream's headers or environment, or in a granted argument."));
