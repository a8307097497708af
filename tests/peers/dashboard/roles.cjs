// People sign in at a real issuer, which is another site, through a balancer that takes turns between two gateways. Each is
// offered only what their role allows.
const assert = require("node:assert/strict");
const { spawn } = require("node:child_process");
const { createHash } = require("node:crypto");
const { once } = require("node:events");
const http = require("node:http");
const path = require("node:path");
const readline = require("node:readline");
const { agent, agentTable, upstream } = require("./mcp.cjs");
const { card, press, shows, visit } = require("./stage.cjs");

const PEOPLE = {
  viewer: { name: "<b>Viewer</b>", groups: ["auditors"] },
  approver: { name: "Approver", groups: ["auditors", "leads"] },
  admin: { name: "Admin", groups: ["owners"] },
  guest: { name: "<i>Guest</i>" },
};
const PAGES = ["Approvals", "Threat intel", "Agents", "Credentials", "Plugins"];

async function issuer(stage, origin) {
  const clients = [{ client_id: "dashboard", token_endpoint_auth_method: "none", redirect_uris: [`${origin}/login/callback`] }];
  const child = spawn(process.execPath, [path.join(__dirname, "../issuer.cjs"), JSON.stringify({ people: PEOPLE, clients })]);
  stage.atEnd(() => child.kill());
  return new Promise((resolve) => readline.createInterface({ input: child.stderr }).on("line", (line) => line.startsWith("listening on ") && resolve(line.split(" ").at(-1))));
}

/** A sign-in begins at the first of `gateways` and ends at the second. Other requests take turns. */
async function balancer(stage, gateways) {
  let turn = 0;
  const server = http.createServer((request, response) => {
    const step = ["/login/issuer", "/login/callback"].indexOf(request.url.split("?")[0]);
    const onward = http.request(gateways[step < 0 ? turn++ % 2 : step] + request.url, { method: request.method, headers: request.headers });
    request.pipe(onward.on("response", (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers))).on("error", () => response.destroy()));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  stage.atEnd(() => server.close());
  return `http://localhost:${server.address().port}`;
}

module.exports = async (stage) => {
  const gateways = [];
  const origin = await balancer(stage, gateways);
  const [shop, provider] = [await upstream(stage, { refund: "Refunded." }), await issuer(stage, origin)];
  const first = await stage.serve(`
    ${agentTable("clerk")}
    ${shop.table}
    [auth]
    issuer = "${provider}"
    audience = "wardpost"
    client_id = "dashboard"
    [groups]
    auditors.role = "view"
    leads.role = "approve"
    owners.role = "administer"
    [admins.clerk]
    role = "approve"
    key_sha256 = "${createHash("sha256").update("made-up-named-key").digest("hex")}"
    [approvals]
    wait_seconds = 600
    [[plugins]]
    name = "threats"
    source = "builtin:threat-feed"
    [[plugins]]
    name = "rules"
    source = "builtin:rules"
    settings.rule = [{ name = "ask-first", action = "hold" }]`);
  await first.close();
  gateways.push(stage.url, await stage.serveAnother());
  stage.expect(/status of 40[134]/);
  const held = (await agent(stage, "clerk"))("refund", { order: 1042 });

  const signIn = async (sub) => {
    const page = await stage.newVisitor([origin, provider]);
    await page.goto("/approvals");
    await page.getByRole("link", { name: /^Sign in with/ }).click();
    await page.getByLabel("Who").fill(sub);
    await press(page, "Sign in");
    await page.waitForURL(`${origin}/approvals`);
    return page;
  };
  const buttons = async (page) => {
    await page.locator(".content:not([aria-busy])").waitFor();
    return (await page.getByRole("main").getByRole("button").allInnerTexts()).filter((label) => label !== "Details");
  };

  const guest = await signIn("guest");
  await shows(guest.getByRole("alert"), "<i>Guest</i> (person:guest)", "no group that has a");
  await press(guest, "Log out");
  await guest.getByRole("button", { name: "Log out" }).waitFor({ state: "detached" });
  await guest.getByLabel("Named key").fill("made-up-named-key");
  await press(guest, "Log in");
  await shows(card(guest, "shop__refund"), "This call is yours");
  assert.deepEqual(await buttons(guest), ["Deny"]);
  await guest.close();

  const viewer = await signIn("viewer");
  await shows(viewer.locator("#me"), "<b>Viewer</b> (person:viewer)", "may view");
  await shows(card(viewer, "shop__refund"), "clerk");
  for (const name of PAGES) {
    await visit(viewer, name);
    assert.deepEqual(await buttons(viewer), [], name);
  }
  await viewer.close();

  const approver = await signIn("approver");
  await press(card(approver, "shop__refund"), "Approve");
  await press(approver.getByRole("dialog"), "Approve");
  assert.equal(await held, "Refunded.");
  await visit(approver, "Agents");
  assert.deepEqual(await buttons(approver), []);

  const admin = await signIn("admin");
  await visit(admin, "Audit log");
  await shows(admin.getByRole("row"), "Approver (person:approver)", "approvals approve");
  const status = await admin.evaluate(() => fetch("/api/agents/person:approver/suspend", { method: "POST", headers: { "Wardpost-Dashboard": "1" } }).then((it) => it.status));
  assert.equal(status, 200);
  await shows(approver.getByRole("alert"), "Approver (person:approver) is suspended");
  await visit(admin, "Agents");
  await press(card(admin, "person:approver"), "Resume");
  await press(admin.getByRole("dialog"), "Resume");
  await admin.getByRole("dialog").waitFor({ state: "detached" });
  await approver.reload();
  await shows(approver.locator("#me"), "may approve");
};
