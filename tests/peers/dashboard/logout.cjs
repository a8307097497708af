// Logging out of a gateway that has stopped says that it failed, and works once the gateway is back.
const assert = require("node:assert/strict");
const { press, shows } = require("./stage.cjs");

module.exports = async (stage) => {
  const page = await stage.serve("plugins = []");
  const dialog = page.getByRole("dialog");
  await page.locator(".content:not([aria-busy])").waitFor();
  const [cookie] = await page.context().cookies();
  stage.expect(/net::ERR_|401/);

  await stage.stop();
  await press(page, "Log out");
  await shows(dialog, "You are still logged in", "cannot be reached");

  await stage.restart();
  await press(dialog, "Try again");
  await page.locator("input[name=key]").waitFor();
  const replayed = await fetch(`${stage.url}/api/status`, { headers: { cookie: `${cookie.name}=${cookie.value}` } });
  assert.equal(replayed.status, 401);
};
