// A denied call is allowed once from its record, then always, and that exception is withdrawn.
const assert = require("node:assert/strict");
const { agent, agentTable, upstream } = require("./mcp.cjs");
const { card, press, shows, visit } = require("./stage.cjs");

module.exports = async (stage) => {
  const shop = await upstream(stage, { refund: "Refunded." });
  const page = await stage.serve(`
    ${agentTable("clerk")}
    ${shop.table}
    [[plugins]]
    name = "rules"
    source = "builtin:rules"
    settings.rule = [{ name = "no-refunds", action = "deny" }]`);
  const call = await agent(stage, "clerk");
  const refund = () => call("refund", { order: 1042 });
  assert.match(await refund(), /wardpost allow/);

  await visit(page, "Audit log");
  await press(page.getByRole("row").filter({ hasText: "shop__refund" }), "Details");
  const record = page.getByRole("dialog", { name: "shop__refund", exact: true });
  const confirm = async (verb) => {
    await press(record, verb);
    const question = page.getByRole("dialog", { name: `${verb}: shop__refund` });
    await shows(question, "clerk", "rules: no-refunds", '"order": 1042');
    await press(question, verb);
    await question.waitFor({ state: "detached" });
  };
  await confirm("Allow once");
  assert.equal(await refund(), "Refunded.");
  assert.match(await refund(), /denied/);

  await confirm("Always allow");
  assert.deepEqual([await refund(), await refund()], ["Refunded.", "Refunded."]);
  await press(record, "Close");
  await visit(page, "Approvals");
  const exceptions = card(page, "Exceptions");
  await shows(exceptions, "clerk", "shop__refund", "Always", "admin key");
  await press(exceptions, "Withdraw");
  await press(page.getByRole("dialog"), "Withdraw");
  await exceptions.waitFor({ state: "detached" });
  assert.match(await refund(), /denied/);
};
