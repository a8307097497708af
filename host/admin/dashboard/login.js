// Trades the admin key for a session cookie.
import { request } from "./api.js";

if (localStorage.theme) document.documentElement.dataset.theme = localStorage.theme;

const form = document.querySelector("form");
form.addEventListener("submit", async (event) => {
  event.preventDefault();
  try {
    await request("POST", "/login", { key: form.elements.key.value });
    if (location.pathname === "/login") location.replace("/");
    else location.reload();
  } catch (error) {
    form.querySelector(".problem").textContent = error.message;
  }
});
