// Shows the page that the address names, and keeps it current.
//
// A page exports its `title`, a line `about` it, `load(parameters)`, `render(data, parameters)` and perhaps `controls` and `filters`.
import { hasChanged, me } from "./access.js";
import { get, request } from "./api.js";
import { ask } from "./dialog.js";
import { bookmark, html, replace } from "./dom.js";
import { prose } from "./format.js";
import { notice } from "./widgets.js";

const PAGES = {
  "/": "overview",
  "/audit": "audit",
  "/delegation-chains": "chains",
  "/threat-intel": "threats",
  "/agents": "agents",
  "/approvals": "approvals",
  "/credentials": "credentials",
  "/plugins": "plugins",
  "/crisis": "crisis",
};
const REFRESH_MS = 2000;
// A gateway that hangs must not look like one that has logged you out.
const LOGOUT_MS = 5000;

const element = (id) => document.getElementById(id);
const root = document.documentElement;

if (localStorage.theme) root.dataset.theme = localStorage.theme;
element("theme").addEventListener("click", () => {
  const isDark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  localStorage.theme = root.dataset.theme = isDark ? "light" : "dark";
});

replace(element("me"), me.name, html("small", `may ${me.role}`));

// Only the gateway can end the session: no script can reach its cookie.
const logOut = () => request("POST", "/logout", undefined, AbortSignal.timeout(LOGOUT_MS)).then(() => location.reload());
const stillLoggedIn = (error) =>
  ask({ title: "Logging out failed", about: ["You are still logged in. ", prose(error.message)], verb: "Try again", send: logOut });
element("logout").addEventListener("click", () => logOut().catch(stillLoggedIn));

const current = document.querySelector(`nav a[href="${location.pathname}"]`);
current.setAttribute("aria-current", "page");
// Not `scrollIntoView`, after which the Tab key would start from there.
const reveal = () => (current.parentElement.scrollLeft = current.offsetLeft - (innerWidth - current.offsetWidth) / 2);
reveal();
new ResizeObserver(reveal).observe(element("waiting"));

const page = await import(`./pages/${PAGES[location.pathname]}.js`);
const parameters = Object.fromEntries(new URLSearchParams(location.search));
const content = html("div.content", { "aria-busy": "true" });
document.title = `${page.title} · Wardpost`;
replace(
  element("main"),
  html("header.heading", html("div", html("h1", page.title), html("p.muted", page.about)), html("div.controls", page.controls?.(parameters))),
  page.filters?.(parameters),
  content,
);

let [shown, asked] = [null, 0];

async function refresh() {
  const turn = ++asked;
  hasChanged().then((isStale) => isStale && location.reload());
  try {
    const [data, ...lists] = await Promise.all([page.load(parameters), ...["/approvals", "/tool-changes"].map((path) => get(path).catch(() => []))]);
    if (turn !== asked) return;
    const waiting = lists.flat().length;
    Object.assign(element("waiting"), { textContent: waiting, hidden: !waiting });
    element("trouble").hidden = true;
    // Drawing again would lose what the reader has selected.
    const text = JSON.stringify(data);
    if (text !== shown && !(content.contains(getSelection().anchorNode) && String(getSelection()))) {
      const returnKeyboard = bookmark();
      replace(content, page.render(data, parameters));
      returnKeyboard();
      shown = text;
    }
  } catch (error) {
    if (shown === null) replace(content, notice("bad", prose(error.message)));
    else if (element("trouble").hidden) {
      replace(element("trouble"), prose(error.message), " This page may be out of date.");
      element("trouble").hidden = false;
    }
  }
  content.removeAttribute("aria-busy");
}

document.addEventListener("changed", () => {
  getSelection().removeAllRanges();
  refresh();
});
document.addEventListener("visibilitychange", () => document.hidden || refresh());
for (;;) {
  if (!document.hidden || shown === null) await refresh();
  await new Promise((resolve) => setTimeout(resolve, REFRESH_MS));
}
