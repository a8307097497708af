// An agent is created, suspended, resumed and given a new key from the page, and its calls fare accordingly.
const assert = require("node:assert/strict");
const fs = require("node:fs");
const path = require("node:path");
const { agent, upstream } = require("./mcp.cjs");
const { card, press, shows, visit } = require("./stage.cjs");

module.exports = async (stage) => {
  const shop = await upstream(stage, { look: "Seen.", erase: "Erased." });
  const page = await stage.serve(`# A comment to keep.\nplugins = []\n${shop.table}\n[groups.staff]\nmay_call = ["shop__*"]\nmay_not_call = ["shop__erase"]\n`);
  const [reader, dialog] = [card(page, "reader"), page.getByRole("dialog")];
  const takeKey = async () => {
    const key = await dialog.locator(".key").innerText();
    await press(dialog, "Close");
    return key;
  };

  await visit(page, "Agents");
  await press(page, "New agent");
  await dialog.getByLabel("Id", { exact: true }).fill("reader");
  await dialog.getByLabel("Mission").fill("looks things up");
  await dialog.getByLabel("May call").fill("shop__look");
  await dialog.getByLabel("Groups").fill("staff");
  await press(dialog, "Create");
  const key = await takeKey();
  await shows(reader, "looks things up", "staff", "shop__look", "shop__*", "May not call", "shop__erase");
  const file = fs.readFileSync(path.join(stage.folder, "wardpost.toml"), "utf8");
  assert.match(file, /# A comment to keep\.[^]*\[agents\.reader\]/);
  assert(!file.includes(key));

  const call = await agent(stage, key);
  assert.equal(await call("look"), "Seen.");
  assert.match(await call("erase"), /denied/);

  await press(reader, "Suspend");
  await press(dialog, "Suspend");
  await shows(reader, "Suspended");
  assert.match(await call("look"), /suspended/);
  assert.equal(shop.calls.length, 1);

  await press(reader, "Resume");
  await press(dialog, "Resume");
  await reader.getByText("Suspended").waitFor({ state: "detached" });
  assert.equal(await call("look"), "Seen.");

  await press(reader, "Rotate key");
  await press(dialog, "Rotate");
  const renewed = await agent(stage, await takeKey());
  await assert.rejects(call("look"), { code: 401 });
  assert.equal(await renewed("look"), "Seen.");

  await visit(page, "Audit log");
  await shows(page.getByRole("row"), "reader", "Agent Suspended");
  for (const action of ["create", "suspend", "resume", "key rotate"]) await shows(page.getByRole("row"), "admin key", `agent ${action}`);
};
