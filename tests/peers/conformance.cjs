// Runs the official conformance suite and prints each check's outcome as JSON.
//
// Usage: conformance.cjs 2025-11-25|2026-07-28 URL OUTPUT_FOLDER [KEY [PREFIX]]
const { spawn } = require("node:child_process");
const { once } = require("node:events");
const fs = require("node:fs");
const http = require("node:http");
const path = require("node:path");
const { pipeline } = require("node:stream");
const { text } = require("node:stream/consumers");
const yaml = require("yaml");

const folderOf = (name) => path.dirname(require.resolve(`${name}/package.json`));
const older = folderOf("conformance-older");
const newer = folderOf("@modelcontextprotocol/conformance");

function prefixed(body, headers, prefix) {
  const message = JSON.parse(body);
  const named = message.params?.ref ?? message.params;
  if (!named?.name) return body;
  named.name = prefix + named.name;
  if (headers["mcp-name"]) headers["mcp-name"] = prefix + headers["mcp-name"];
  delete headers["content-length"];
  return JSON.stringify(message);
}

// The suite cannot send a key, so this adds one. A Host or Origin that names the proxy is made to name
// the target; any other passes unchanged, so that the target's own checks are what the suite scores.
// The suite also asks for fixed names, so this puts `prefix` before that of each tool and prompt.
async function keyedProxy(target, key, prefix) {
  const proxy = http.createServer(async (request, response) => {
    const headers = { ...request.headers, authorization: `Bearer ${key}` };
    if (headers.host === own.host) headers.host = target.host;
    if (headers.origin === own.origin) headers.origin = target.origin;
    const body = prefix && request.method === "POST" && prefixed(await text(request), headers, prefix);
    const onward = http.request(target, { method: request.method, headers, agent: false }, (answer) => {
      delete answer.headers.connection;
      response.writeHead(answer.statusCode, answer.headers).flushHeaders();
      pipeline(answer, response, () => {});
    });
    onward.on("error", () => response.destroy());
    response.on("close", () => onward.destroy());
    if (body) onward.end(body);
    else request.pipe(onward);
  });
  await once(proxy.listen(0, "127.0.0.1").unref(), "listening");
  const own = new URL(target.pathname, `http://127.0.0.1:${proxy.address().port}`);
  return own;
}

async function main(revision, url, output, key, prefix) {
  const target = key ? await keyedProxy(new URL(url), key, prefix) : url;
  const [suite, ...options] = revision === "2025-11-25" ? [older] : [newer, "--requirements", revision];
  const command = [path.join(suite, "dist/index.js"), "server", "--url", target, "--output-dir", output, ...options];
  await once(spawn(process.execPath, command, { stdio: ["ignore", "ignore", "inherit"] }), "exit");

  const checks = fs.readdirSync(output).flatMap((folder) => {
    const [, scenario] = folder.match(/^server-(.+)-\d{4}-\d\d-\d\dT/);
    const results = JSON.parse(fs.readFileSync(path.join(output, folder, "checks.json"), "utf8"));
    return results.map(({ id, status, errorMessage }) => ({ scenario, id, status, error: errorMessage }));
  });
  const scored = yaml.parse(fs.readFileSync(path.join(newer, "requirements", `${revision}.yaml`), "utf8")).server;
  console.log(JSON.stringify({ scored, checks }));
}

main(...process.argv.slice(2));
