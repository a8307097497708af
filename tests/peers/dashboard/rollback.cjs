// A rollback says which rule will go, is refused from a tab that has gone stale, and warns whoever must edit the file.
const assert = require("node:assert/strict");
const fs = require("node:fs");
const path = require("node:path");
const { card, press, shows, visit } = require("./stage.cjs");

const rules = (...names) =>
  `[[plugins]]\nname = "rules"\nsource = "builtin:rules"\n${names.map((name) => `[[plugins.settings.rule]]\nname = "${name}"\ntools = ["${name}__*"]\naction = "deny"\n`).join("")}`;

/** Another tab of the same login. It is not watched for errors, since the browser logs each refusal as one. */
async function secondTab(stage, page) {
  const storageState = await page.context().storageState();
  const tab = await page.context().browser().newPage({ baseURL: stage.url, storageState });
  await tab.goto("/plugins");
  return tab;
}

module.exports = async (stage) => {
  const page = await stage.serve(rules("first"));
  const [file, dialog] = [path.join(stage.folder, "wardpost.toml"), page.getByRole("dialog")];
  const save = (tables) => {
    fs.writeFileSync(`${file}.new`, `${tables}\n[gateway]\nstate_dir = "state"\n`);
    fs.renameSync(`${file}.new`, file);
  };

  await visit(page, "Plugins");
  save(rules("first", "second"));
  await shows(card(page, "Generations"), "generation 2");
  save(rules("first", "second", "good"));
  await shows(card(page, "Generations"), "generation 3");
  save("[[plugins]]\nbroken");
  await shows(page.locator(".notice"), "The last change was refused");

  const tab = await secondTab(stage, page);
  const otherDialog = tab.getByRole("dialog");
  await press(tab, "Roll back");
  await press(page, "Roll back");
  await shows(dialog, "Warning", "never served", "Removes plugins.rules.settings.rule.good");
  await press(dialog, "Roll back");
  await shows(card(page, "Generations"), "generation 4");
  await shows(page.locator(".notice"), "is rolled back");
  await shows(page.locator(".notice"), "The last change was refused", "wardpost.toml:2");

  await press(otherDialog, "Roll back");
  await shows(otherDialog, "Nothing was rolled back");
  await press(otherDialog, "Close");
  await press(page, "Roll back");
  await shows(dialog, "Removes plugins.rules.settings.rule.second");
  assert.equal(await card(page, "Generations").getByText("rolled back").count(), 1);

  await visit(tab, "Agents");
  await press(tab, "New agent");
  await otherDialog.getByLabel("Id", { exact: true }).fill("late");
  await press(otherDialog, "Create");
  await shows(otherDialog, "Warning", "ends the rollback", "[agents.late]");
};
