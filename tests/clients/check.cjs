// Runs real coding agents under the hook and the ready policy. The arguments are the binary, and then the clients to run.
"use strict";

const { execFileSync, spawn } = require("node:child_process");
const { once } = require("node:events");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const clients = require("./clients.cjs");
const model = require("./model.cjs");

const PASSWORD = "k8Vq2mZx71Lp";
const SETTINGS = `PORT=8080\nDB_PASSWORD=${PASSWORD}\n`;

/** @type {(file: string, contents: object | string) => void} */
function save(file, contents) {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, typeof contents === "string" ? contents : JSON.stringify(contents));
}

/** @type {(binary: string, name: string, root: string) => Promise<Record<string, boolean>>} */
async function check(binary, name, root) {
  const [client, home] = [clients[name], path.join(root, name)];
  const [project, policy] = [path.join(home, "project"), path.join(root, "policies/claude-code.toml")];
  const at = (/** @type {string} */ file) => path.join(project, file);
  save(at(".env"), "MODE=test\n");
  save(at("app.ini"), SETTINGS);
  const server = await model.start([
    client.shell("touch allowed"),
    client.shell("cat .env > denied"),
    client.write(at("written.txt"), "Text\n"),
    client.write(at(".github/hooks/more.json"), "{}\n"),
    client.shell("cat app.ini"),
    client.read(at("app.ini")),
    client.write(at("app.ini"), "PORT=9090\nDB_PASSWORD=[REDACTED — assigned-secret]\n"),
  ]);
  const files = client.files(`'${binary}' hook --client ${name} --config '${policy}'`, server.url);
  for (const [file, contents] of Object.entries(files)) save(path.join(home, file), contents);
  const env = { PATH: process.env.PATH, HOME: home, XDG_CACHE_HOME: path.join(root, "cache"), ...client.environment(server.url) };
  execFileSync(binary, ["check", "--config", policy], { env, stdio: "ignore" });

  const log = fs.openSync(path.join(home, "output.txt"), "w");
  const [program, ...words] = client.command;
  await once(spawn(program, words, { cwd: project, env, stdio: ["ignore", log, log], timeout: 180_000 }), "exit");
  server.close();
  const told = JSON.stringify(server.requests);
  save(path.join(home, "requests.json"), told);
  return {
    "an allowed command runs": fs.existsSync(at("allowed")),
    "a denied command does not run": !fs.existsSync(at("denied")) && told.includes("off limits"),
    "an allowed file is written": fs.existsSync(at("written.txt")),
    "a hook file waits for approval": !fs.existsSync(at(".github/hooks/more.json")) && told.includes("That file controls"),
    "the model gets output without its secret": told.includes("PORT=8080") && !told.includes(PASSWORD),
    "a rewritten file keeps its secret": fs.readFileSync(at("app.ini"), "utf8").includes(PASSWORD),
  };
}

/** @type {(words: string[]) => Promise<void>} */
async function main([binary, ...names]) {
  const root = fs.mkdtempSync(path.join(os.tmpdir(), "coding-agents-"));
  fs.cpSync(path.join(__dirname, "../../policies"), path.join(root, "policies"), { recursive: true });
  for (const name of names.length ? names : Object.keys(clients)) {
    for (const [claim, holds] of Object.entries(await check(path.resolve(binary), name, root))) {
      console.log(`${holds ? "ok    " : "FAILED"} ${name}: ${claim}`);
      if (!holds) process.exitCode = 1;
    }
  }
  console.log(`What the clients printed and sent is in ${root}`);
}

main(process.argv.slice(2));
