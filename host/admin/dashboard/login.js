// Trades a key for a session cookie, or ends a session that has no role.
import { request } from "./api.js";

if (localStorage.theme) document.documentElement.dataset.theme = localStorage.theme;

const form = document.querySelector("form");

async function send(path, body) {
  try {
    await request("POST", path, body);
    if (location.pathname.startsWith("/login")) location.replace("/");
    else location.reload();
  } catch (error) {
    form.querySelector(".problem").textContent = error.message;
  }
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  send("/login", { key: form.elements.key.value });
});
document.getElementById("logout")?.addEventListener("click", () => send("/logout"));
