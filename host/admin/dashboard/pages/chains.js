// Who handed work to whom, and where it was stopped.
import { get } from "../api.js";
import { html } from "../dom.js";
import { moment, prose, words } from "../format.js";
import { graph } from "../graph.js";
import { remember, who } from "../people.js";
import { showCall } from "../record.js";
import { badge, button, card, chips, choices, empty, facts, link, meter, notice, table } from "../widgets.js";

export const title = "Delegation chains";
export const about = "A worker may do only what every agent before it may do or delegate.";
export const controls = () => choices("Which chains", "stopped", { "": "All", true: "Stopped" });

export async function load({ stopped, before }) {
  const [page, agents] = await Promise.all([get("/chains", { stopped, before }), get("/agents")]);
  remember(agents);
  return { ...page, rights: agents.map(({ id, may_call, may_delegate, may_not_call }) => ({ id, may_call, may_delegate, may_not_call })) };
}

/** What each agent holds today, beside what the call needed. */
function escalation(step, rights) {
  const agent = ({ agent: id, tool, operation }) => {
    const lists = rights.find((known) => known.id === id) ?? {};
    const held = ["may_call", "may_delegate", "may_not_call"].flatMap((key) => (lists[key] ?? []).map((grant) => `${key.padEnd(14)}${grant}`));
    return html("div", html("strong", who(id)), html("div.diff", held.map((line) => html("code", `  ${line}`)), html("code.lacking", `− lacks         ${tool}:${operation}`)));
  };
  return html("div.escalation", html("h3", "Escalation diff"), html("p", who(step.agent), " called ", html("code", step.tool), ", which is beyond those it works for."), step.detail.missing.map(agent));
}

// The rules plugin quotes the names of its counters.
const budget = ({ name, taken, limit }) => html("div.budget", html("code", name.replace(/^"(.*)"$/, "$1")), meter(taken, limit, name), `${taken} of ${limit ?? "?"}`);

/** Without the holds that have been answered since. */
const current = (steps) =>
  steps.filter(({ verdict, detail }, index) => verdict !== "hold" || !steps.slice(index + 1).some((later) => later.detail?.approval_id === detail.approval_id));

function chain({ id, steps: all, labels, budgets, is_cut }, rights) {
  const steps = current(all);
  const stops = steps.filter((step) => step.verdict !== "allow");
  const outcome = stops.length ? badge(words(stops.at(-1).reason), stops.at(-1).verdict === "hold" ? "warn" : "bad") : badge("Allowed", "good");
  const columns = {
    Time: (step) => moment(step.time),
    Agent: (step) => who(step.agent),
    Did: (step) => (step.delegate ? `${step.verdict === "allow" ? "delegated" : "tried to delegate"} to ${step.delegate}` : [html("code", step.tool), step.kind === "result" && " (its result)"]),
    Verdict: (step) => [badge(step.verdict), " ", chips(step.labels_added.map((label) => `+${label}`), "")],
    "": (step) => button("Details", () => showCall(step.call_id), "quiet"),
  };
  const box = card(
    [html("span.task", steps[0].task ?? `Chain ${id}`), outcome],
    html("div.scroll", { tabindex: 0 }, graph(steps)),
    stops.slice(-3).map((step) => notice(step.verdict === "hold" ? "warn" : "bad", prose(step.message))),
    stops.filter((step) => Array.isArray(step.detail.missing)).slice(-1).map((step) => escalation(step, rights)),
    table(columns, steps, (step) => step.call_id),
    facts({
      "Run's labels": chips(labels),
      "Run's budget": budgets.length ? budgets.map(budget) : html("span.muted", "nothing counted"),
      Records: link(is_cut ? "All of them; only the latest are above" : "In the audit log", "/audit", { chain: id }),
    }),
  );
  box.classList.add("chain");
  box.dataset.key = id;
  return box;
}

export function render({ chains, next, rights }, { stopped }) {
  if (!chains.length) {
    return html("section.card", empty(stopped ? "No chain was stopped" : "No agent has delegated yet", "See some with ", html("code", "wardpost demo delegation --keep-running"), "."));
  }
  return [chains.map((one) => chain(one, rights)), next && html("p.paging", link("Older chains", "/delegation-chains", { stopped, before: next }))];
}
