// What a story needs: a gateway in a temporary folder, and a browser that is logged in to it.
const { spawn } = require("node:child_process");
const { once } = require("node:events");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const readline = require("node:readline");
const playwright = require("playwright-core");

const FLAGS = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync"];

// These only end a hung story. They do so before the test gives up, so that it can say what the page showed and stop the gateway.
const STORY_MS = 900 * (process.env.E2E_DEADLINE_SECONDS ?? 120);
const STEP_MS = STORY_MS / 2;

class Stage {
  #wardpost;
  #chromium;
  #browser;
  #fail;
  #page;
  #endings = [];
  #running;
  #expected = [];

  constructor(wardpost, chromium) {
    this.#wardpost = path.resolve(wardpost);
    this.#chromium = chromium;
    this.folder = fs.mkdtempSync(path.join(os.tmpdir(), "wardpost-dashboard-"));
    this.atEnd(() => fs.rmSync(this.folder, { recursive: true }));
    /** Rejects at the first error in the browser's console, which includes a breach of the content security policy. */
    this.trouble = new Promise((_resolve, reject) => (this.#fail = (cause) => reject(new Error(cause))));
    setTimeout(this.#fail, STORY_MS, "the story did not end");
    process.on("SIGTERM", this.#fail).on("unhandledRejection", this.#fail);
  }

  atEnd(ending) {
    this.#endings.unshift(ending);
  }

  async close() {
    for (const ending of this.#endings) await ending();
  }

  /** Starts the binary, and returns the first line of `stream` that `pattern` matches. */
  #start(command, stream, pattern) {
    const child = spawn(this.#wardpost, command, { cwd: this.folder, env: { ...process.env, TMPDIR: this.folder } });
    const exit = once(child, "exit");
    this.#running = { child, exit };
    this.atEnd(() => (child.kill(), exit));
    child.stderr.pipe(process.stderr);
    return new Promise((resolve, reject) => {
      readline.createInterface({ input: child[stream] }).on("line", (line) => pattern.test(line) && resolve(line));
      exit.then(([code]) => reject(new Error(`wardpost ${command[0]} ended with status ${code}`)), reject);
    });
  }

  /** Runs a demo to its end, and opens the link that it prints. */
  async demo(name) {
    const report = JSON.parse(await this.#start(["demo", name, "--json", "--keep-running"], "stdout", /^\{/));
    return this.#logIn(report.running[0].dashboard);
  }

  /** Serves the configuration `tables`, and opens the link that it prints. */
  async serve(tables) {
    fs.writeFileSync(path.join(this.folder, "wardpost.toml"), `${tables}\n[gateway]\nstate_dir = "state"\n`);
    const line = await this.#start(["serve", "--listen", "127.0.0.1:0"], "stderr", /dashboard at /);
    return this.#logIn(line.match(/http:\S+/)[0]);
  }

  /** Starts another gateway on the configuration that is being served, and returns its origin. */
  async serveAnother() {
    const line = await this.#start(["serve", "--listen", "127.0.0.1:0"], "stderr", /listening on /);
    return line.match(/http:\S+/)[0];
  }

  /** Stops the gateway, and waits until it has gone. */
  async stop() {
    this.#running.child.kill();
    await this.#running.exit;
  }

  /** Serves again where the gateway did before. */
  restart() {
    return this.#start(["serve", "--listen", new URL(this.url).host], "stderr", /dashboard at /);
  }

  /** From now on, an error in the console that `pattern` matches is part of the story. */
  expect(pattern) {
    this.#expected.push(pattern);
  }

  async #logIn(link) {
    const browser = await playwright.chromium.launch({ executablePath: this.#chromium, args: FLAGS });
    this.atEnd(() => browser.close());
    this.#browser = browser;
    this.url = new URL(link).origin;
    const page = await this.newVisitor([this.url]);
    await page.goto(link);
    await page.getByRole("heading", { name: "Overview" }).waitFor();
    return page;
  }

  /** A page with no cookies. It may ask only `origins`, and its paths start from the first. */
  async newVisitor(origins) {
    const context = await this.#browser.newContext({ baseURL: origins[0], locale: "en-US" });
    context.setDefaultTimeout(STEP_MS);
    const page = (this.#page = await context.newPage());
    const isTrouble = (message) => message.type() === "error" && !this.#expected.some((pattern) => pattern.test(message.text()));
    page.on("console", (message) => isTrouble(message) && this.#fail(`the console says: ${message.text()}`));
    page.on("pageerror", (error) => this.#fail(`a script failed: ${error.stack}`));
    page.on("dialog", (dialog) => {
      this.#fail(`a script opened a box: ${dialog.message()}`);
      dialog.dismiss();
    });
    page.on("request", (request) => origins.includes(new URL(request.url()).origin) || this.#fail(`the page asked for ${request.url()}`));
    return page;
  }

  async shown() {
    return this.#page?.locator("body").innerText().then((text) => text.replace(/\s+/g, " "), String);
  }
}

/** Waits until `place` is on the page with every one of `texts` in it. */
const shows = (place, ...texts) => texts.reduce((narrowed, hasText) => narrowed.filter({ hasText }), place).first().waitFor();

/** Goes to a page as a person would. */
async function visit(page, name) {
  await page.getByRole("navigation", { name: "Pages" }).getByRole("link", { name }).click();
  await page.getByRole("heading", { name, level: 1 }).waitFor();
}

const press = (place, name) => place.getByRole("button", { name, exact: true }).click();

/** The box with this title. */
const card = (page, name) => page.locator(".card").filter({ has: page.getByRole("heading", { name, level: 2 }) });

module.exports = { Stage, card, press, shows, visit };
