// After the crisis demo, the plan to use comes first, and the altered one says what it left out.
const assert = require("node:assert/strict");
const { pathToFileURL } = require("node:url");
const { card, shows, visit } = require("./stage.cjs");

module.exports = async (stage) => {
  const page = await stage.demo("crisis");
  await visit(page, "Crisis plans");
  const current = card(page, "Current plan: plan");
  await shows(current, "4 of 4 incidents", "North Airfield", "web only", "Asked for, not in stock: food");
  assert.match(await page.locator(".card h2").first().innerText(), /^Current plan/);
  await shows(card(page, "Incomplete copy: altered"), "3 of 4 incidents", "got nothing: Greywater Ford");
  await shows(card(page, "Earlier plan: honest"));

  const own = await page.context().newPage();
  await own.goto(pathToFileURL(await current.locator("code", { hasText: "plan.html" }).innerText()).href);
  const expected = await own.locator("#incidents summary .bar b").allInnerTexts();
  assert.equal(expected.length, 4);
  assert.deepEqual(await current.locator("table").first().locator(".coverage").allInnerTexts(), expected);
};
