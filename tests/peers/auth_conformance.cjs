// Runs the official conformance suite's authorization scenarios against `wardpost wrap URL`, and prints each one's faults as JSON.
//
// Usage: auth_conformance.cjs 2025-11-25|2026-07-28 WARDPOST OUTPUT_FOLDER
// The suite starts this script again as its client, with a server's URL, and `wrap` starts it as the browser.
const { execFileSync, spawn } = require("node:child_process");
const { once } = require("node:events");
const fs = require("node:fs");
const path = require("node:path");
const readline = require("node:readline");

const SELF = `${process.execPath} ${__filename}`;
const SUITES = { "2025-11-25": "conformance-older", "2026-07-28": "@modelcontextprotocol/conformance" };
// Extensions that Wardpost does not have.
const SKIPPED = /enterprise-managed|dpop|wif-/;
// These cannot succeed: the client must refuse, or give up.
const REFUSED = /mismatch|retry-limit|iss-(supported-missing|wrong-issuer|unexpected|normalized)/;
const AT_ONCE = 3;

/** The lines of an `oauth` table for what the scenario has registered beforehand. */
function settings(scenario, folder) {
  const { client_id: id, client_secret: secret, private_key_pem: key } = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? "{}");
  process.env.CLIENT_SECRET = secret ?? "";
  fs.writeFileSync(path.join(folder, "key.pem"), key ?? "");
  return [
    id && `client_id = "${id}"`,
    secret && 'client_secret_env = "CLIENT_SECRET"',
    key && 'private_key_file = "key.pem"',
    scenario.includes("client-credentials") && 'grant = "client_credentials"',
    scenario.includes("cimd") && 'client_metadata_url = "https://conformance-test.local/client-metadata.json"',
  ].filter(Boolean);
}

async function client(url) {
  const { WARDPOST, OUTPUT, MCP_CONFORMANCE_SCENARIO: scenario, MCP_CONFORMANCE_PROTOCOL_VERSION: version = "2025-11-25" } = process.env;
  const folder = fs.mkdtempSync(path.join(OUTPUT, "client-"));
  const [file, oauth] = [path.join(folder, "wardpost.toml"), settings(scenario, folder)];
  const table = oauth.length > 0 ? ["[upstreams.server.oauth]", ...oauth] : [];
  fs.writeFileSync(`${file}.new`, ["plugins = []", "[agents.tester]", 'may_call = ["*"]', "[upstreams.server]", `url = "${url}"`, ...table, ""].join("\n"));
  fs.renameSync(`${file}.new`, file);
  const env = { ...process.env, XDG_DATA_HOME: folder, BROWSER: `${SELF} browser` };
  const wrap = spawn(WARDPOST, ["wrap", "--config", file, url], { env, stdio: ["pipe", "pipe", "inherit"] });
  const lines = readline.createInterface({ input: wrap.stdout })[Symbol.asyncIterator]();
  const send = (message) => wrap.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  const clientInfo = { name: "conformance", version: "1" };
  const described = { protocolVersion: version, clientInfo, clientCapabilities: {} };
  const _meta = version === "2026-07-28" ? Object.fromEntries(Object.entries(described).map(([key, value]) => [`io.modelcontextprotocol/${key}`, value])) : undefined;

  async function ask(method, params) {
    send({ id: method, method, params: { ...params, _meta } });
    for (;;) {
      const { id, result, error } = JSON.parse((await lines.next()).value);
      if (id === method && (error || result.isError)) throw new Error(JSON.stringify(error ?? result));
      if (id === method) return result;
    }
  }

  try {
    if (!_meta) {
      await ask("initialize", { protocolVersion: version, capabilities: {}, clientInfo });
      send({ method: "notifications/initialized" });
    }
    const { tools } = await ask("tools/list");
    if (!tools.some(({ name }) => name === "test-tool")) throw new Error("the server's tool is not listed");
    await ask("tools/call", { name: "test-tool", arguments: {} });
  } finally {
    wrap.stdin.end();
    await once(wrap, "exit");
  }
}

async function main(revision, wardpost, output) {
  const suite = path.join(path.dirname(require.resolve(`${SUITES[revision]}/package.json`)), "dist/index.js");
  const listed = execFileSync(process.execPath, [suite, "list", "--client"], { encoding: "utf8" });
  const waiting = [...listed.matchAll(/- (auth\/\S+)(.*)/g)].filter(([, name]) => !SKIPPED.test(name));
  const [report, env] = [{}, { ...process.env, WARDPOST: wardpost, OUTPUT: output }];

  async function run([, scenario, versions]) {
    const folder = fs.mkdtempSync(path.join(output, "results-"));
    const options = ["--command", `${SELF} client`, "--scenario", scenario, "--timeout", "100000", "--output-dir", folder];
    if (versions.includes(revision)) options.push("--spec-version", revision);
    const [status] = await once(spawn(process.execPath, [suite, "client", ...options], { env, stdio: "ignore" }), "exit");
    const read = (name) => fs.readFileSync(fs.globSync(path.join(folder, "**", name))[0], "utf8");
    const faults = JSON.parse(read("checks.json")).filter((check) => ["FAILURE", "WARNING"].includes(check.status));
    const hasConnected = read("stdout.txt").includes("connected");
    const isSound = status === 0 && faults.length === 0 && hasConnected !== REFUSED.test(scenario);
    report[scenario] = isSound ? null : `${faults.map(({ id }) => id).join(", ")}\n${read("stderr.txt")}`;
  }

  await Promise.all(Array.from({ length: AT_ONCE }, async () => {
    while (waiting.length > 0) await run(waiting.shift());
  }));
  console.log(JSON.stringify(report));
}

const [role, ...rest] = process.argv.slice(2);
if (role === "browser") fetch(rest[0]);
else if (role === "client") client(rest[0]).then(() => console.log("connected"), (error) => console.error(error.message));
else main(role, ...rest);
