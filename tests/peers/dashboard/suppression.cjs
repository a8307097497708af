// Two plugins have a feed of one name, and each guards its own tool. Suppressing a match frees that tool and not the other.
const assert = require("node:assert/strict");
const { agent, agentTable, upstream } = require("./mcp.cjs");
const { card, press, shows, visit } = require("./stage.cjs");

const plugin = (name, tool) => `[[plugins]]\nname = "${name}"\nsource = "builtin:threat-feed"\ntools = ["shop__${tool}"]`;

module.exports = async (stage) => {
  const shop = await upstream(stage, { look: "Seen.", erase: "Erased." });
  const page = await stage.serve([agentTable("reader"), shop.table, plugin("first", "erase"), plugin("second", "look")].join("\n"));
  const [call, listed] = [await agent(stage, "reader"), { path: "/etc/passwd" }];
  for (const tool of ["look", "erase"]) assert.match(await call(tool, listed), /denied/);

  await visit(page, "Threat intel");
  const row = (name) => card(page, "Trending indicators").getByRole("row").filter({ hasText: name });
  await press(row("second"), "Suppress");
  await shows(page.getByRole("dialog"), "The plugin second");
  await press(page.getByRole("dialog"), "Suppress");
  await shows(row("second"), /suppressed/);

  await row("first").getByRole("button", { name: "Suppress" }).waitFor();
  assert.equal(await call("look", listed), "Seen.");
  assert.match(await call("erase", listed), /denied/);
};
