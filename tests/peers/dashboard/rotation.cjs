// A credential is rotated: its expiry stays until it is removed, and one that another tab has revoked does not come back.
const assert = require("node:assert/strict");
const { card, press, shows, visit } = require("./stage.cjs");

module.exports = async (stage) => {
  const page = await stage.serve("plugins = []");
  const [crm, dialog] = [card(page, "crm"), page.getByRole("dialog")];
  const stored = () => page.evaluate(async () => (await fetch("/api/credentials")).json());
  const startRotating = async () => {
    await press(crm, "Rotate");
    await dialog.getByLabel("Value").fill("value-52d4f6e8");
  };

  await visit(page, "Credentials");
  await press(page, "Add a credential");
  await dialog.getByLabel("Id", { exact: true }).fill("crm");
  await dialog.getByLabel("Value").fill("value-7c1e09ab");
  await dialog.getByLabel("Expires").fill("2999-06-01T12:00");
  await press(dialog, "Add");
  await shows(crm, "version 1", "2999");
  const [{ expires }] = await stored();

  await startRotating();
  await shows(dialog, "keep", "2999");
  await press(dialog, "Rotate");
  await shows(crm, "version 2", "2999");
  assert.equal((await stored())[0].expires, expires);

  await startRotating();
  await dialog.getByLabel("Remove the expiry").check();
  await press(dialog, "Rotate");
  await shows(crm, "version 3");
  assert.equal((await stored())[0].expires, null);

  await startRotating();
  const other = await page.context().newPage();
  await other.goto("/credentials");
  await press(card(other, "crm"), "Revoke");
  await press(other.getByRole("dialog"), "Revoke");
  await shows(other.getByRole("main"), "There is no credential yet");
  await other.close();
  stage.expect(/404/);
  await press(dialog, "Rotate");
  await shows(dialog, "It has been revoked");
  assert.deepEqual(await stored(), []);
};
