// Dialogs: one that shows something, and one that asks before a change is made.
import { bookmark, html, replace } from "./dom.js";
import { prose } from "./format.js";
import { button, notice } from "./widgets.js";

export function show(title, ...body) {
  const returnKeyboard = bookmark();
  const onclose = () => {
    dialog.remove();
    returnKeyboard();
  };
  const dialog = html(
    "dialog",
    { "aria-label": title, onclose },
    html("header", html("h2", title), button("Close", () => dialog.close(), "quiet")),
    html("div.body", body),
  );
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

export const field = (label, name, attributes = {}, hint) =>
  html("label", label, html(attributes.rows ? "textarea" : "input", { name, autocomplete: "off", spellcheck: "false", ...attributes }), hint && html("small", hint));

/** Text to take elsewhere. Browsers offer the clipboard only over HTTPS or on loopback. */
function copyable(text, kind) {
  const copy = async ({ target }) => replace(target, await navigator.clipboard.writeText(text).then(() => "Copied", () => "Copy it by hand"));
  return [html(`pre.${kind}`, text), navigator.clipboard && html("div.controls", button(`Copy the ${kind}`, copy))];
}

const shownOnce = (key) => key && [notice("warn", "Copy this key now. Only its hash is kept, so it cannot be shown again."), copyable(key, "key")];

// A refused edit is named by a line that the file never got.
const withoutLine = (message) => message.replace(/^.*?\.toml:\d+: /, "");

/** Calls `send` with the fields' values. Shows a key that comes back, and the lines to add if the file cannot be edited. */
export function ask({ title, about, fields = [], verb, isDangerous, send }) {
  const problem = html("p.problem", { role: "alert" });
  const submit = html(`button.${isDangerous ? "danger" : "primary"}`, verb);
  const conclude = (...outcome) => {
    replace(form, outcome);
    // It may have been closed while the gateway worked, and a key is not given twice.
    if (!dialog.open) document.body.appendChild(dialog).showModal();
    (form.querySelector("button") ?? dialog.querySelector("button")).focus();
  };
  const onsubmit = async (event) => {
    event.preventDefault();
    if (submit.ariaDisabled) return;
    submit.ariaDisabled = "true";
    try {
      const answer = await send(Object.fromEntries(new FormData(form)));
      document.dispatchEvent(new Event("changed"));
      if (answer?.key) conclude(shownOnce(answer.key));
      else dialog.close();
    } catch (error) {
      if (error.lines) conclude(html("p", prose(error.message), ". Make this change by hand:"), copyable(error.lines, "lines"), shownOnce(error.key));
      else if (dialog.open) replace(problem, prose(withoutLine(error.message)));
      else conclude(notice("bad", prose(withoutLine(error.message))));
    }
    submit.ariaDisabled = null;
  };
  const form = html("form", { onsubmit }, about && html("p", about), fields, problem, html("div.controls", submit));
  const dialog = show(title, form);
  form.querySelector("input, textarea")?.focus();
}
