// What waits for a person: held calls, and pinned tools that have changed. Below them are the exceptions in force.
import { isOwn, may } from "../access.js";
import { get, keepDigits, request, route } from "../api.js";
import { ask, field } from "../dialog.js";
import { html } from "../dom.js";
import { moment, prose } from "../format.js";
import { callers, learnNames, who } from "../people.js";
import { alarmNames, argumentsOf } from "../record.js";
import { adminButton, badge, button, card, chips, empty, facts, table } from "../widgets.js";

export const title = "Approvals";
export const about = "An approval lets exactly this call run, once.";

export async function load() {
  const [calls, tools, exceptions] = await Promise.all([get("/approvals"), get("/tool-changes"), get("/exceptions")]);
  await learnNames([...calls, ...exceptions].flatMap(({ agent, delegated_by = [] }) => [agent, ...delegated_by]));
  return { calls, tools, exceptions };
}

const decide = (call, action, verb) =>
  ask({
    title: `${verb} ${call.tool}`,
    about: `For ${callers(call)}, with these arguments:`,
    fields: [argumentsOf(call), field("Note", "note", {}, action === "deny" ? "The agent is told this." : "For the audit log.")],
    verb,
    isDangerous: action === "deny",
    send: ({ note }) => request("POST", route`/approvals/${call.id}/${action}`, { note: note || null }),
  });

function heldCall(call) {
  const box = card(
    [call.tool, badge(call.operation)],
    facts({
      Agent: callers(call),
      "Held by": call.holds.map(({ plugin, rule, message }) => html("div", prose(message), html("small", rule ? `${plugin}: ${rule}` : plugin))),
      "Run's labels": chips(call.labels),
      Waiting: ["since ", moment(call.asked), ", until ", moment(call.expires)],
      Arguments: argumentsOf(call),
    }),
    may("approve") &&
      html(
        "div.controls",
        isOwn(call) ? html("span.muted", "This call is yours, so someone else must approve it.") : button("Approve", () => decide(call, "approve", "Approve"), "primary"),
        button("Deny", () => decide(call, "deny", "Deny")),
      ),
  );
  box.dataset.key = call.id;
  return box;
}

/** The lines of `json` laid out, each with a key that says where it stands, so that a line which has only moved differs. */
function outline(json) {
  const path = [];
  return JSON.stringify(JSON.parse(json, keepDigits), null, 2)
    .split("\n")
    .map((line) => {
      path.splice(line.search(/\S/) / 2, Infinity, line.replace(/,$/, ""));
      return { line: `${line}\n`, key: path.join() };
    });
}

/** A tool's definition, with the lines marked that the `other` one lacks. */
function definition(text, other, tone) {
  const shared = new Set(outline(other).map(({ key }) => key));
  return html("pre", { tabindex: 0 }, outline(text).map(({ line, key }) => (shared.has(key) ? line : html(`mark.${tone}`, line))));
}

function changedTool({ sha256, tool, since, pinned, changed }) {
  const accept = () =>
    ask({
      title: `Accept the new ${tool}`,
      about: "Agents are then shown this definition, and may call the tool again.",
      verb: "Accept",
      send: () => request("POST", route`/tool-changes/${sha256}/accept`),
    });
  return card(
    [tool, badge("Tool Changed", "warn")],
    html("p", "Its calls have been refused since ", moment(since), "."),
    html("div.columns", html("div", html("h3", "Pinned"), definition(pinned, changed, "info")), html("div", html("h3", "Offered now"), definition(changed, pinned, "warn"))),
    html("div.controls", adminButton("Accept", accept, "primary")),
  );
}

const withdraw = (exception) =>
  ask({
    title: `Withdraw the exception for ${exception.tool}`,
    about: "Its alarms will stop this call again.",
    fields: argumentsOf(exception),
    verb: "Withdraw",
    isDangerous: true,
    send: () => request("DELETE", route`/exceptions/${exception.id}`),
  });

const EXCEPTION_COLUMNS = {
  Agent: ({ agent }) => who(agent),
  Call: ({ tool, origin, arguments: shown }) => [html("code", tool), " ", badge(origin), html("small", JSON.stringify(shown).slice(0, 200))],
  Alarms: ({ alarms }) => alarmNames(alarms),
  Lasts: ({ expires, scope }) => (expires ? ["Once, until ", moment(expires)] : `Always, for this ${scope}`),
  "Made by": ({ by, created }) => [by, ", ", moment(created)],
  "": (exception) => adminButton("Withdraw", () => withdraw(exception), "quiet"),
};

export function render({ calls, tools, exceptions }) {
  const nothing = html("section.card", empty("Nothing is waiting", "A rule with ", html("code", 'action = "hold"'), " makes a call wait here."));
  const waiting = calls.length || tools.length ? [calls.map(heldCall), tools.map(changedTool)] : nothing;
  return [waiting, exceptions.length > 0 && card("Exceptions", table(EXCEPTION_COLUMNS, exceptions, ({ id }) => id))];
}
