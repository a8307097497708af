// Opens a dispatch plan's pages in headless Chromium, on a phone, on a desktop and on paper. Exits 0 if they are sound.
//
// Usage: plan.cjs FOLDER CHROMIUM, where FOLDER holds the plan of tests/e2e/crisis/dispatch/browser.rs
const assert = require("node:assert/strict");
const { pathToFileURL } = require("node:url");
const playwright = require("playwright-core");

/** The text that sticks out of the page, or of a box that would cut it off. */
const overflowing = (page) =>
  page.locator("html, .card, td").evaluateAll((boxes) => boxes.filter((box) => box.scrollWidth > box.clientWidth + 1).map((box) => box.innerText.slice(0, 80)));

const sheets = async (page) => (await page.pdf({ format: "A4" })).toString("latin1").match(/\/Type \/Page\b/g).length;

async function check(page, folder) {
  const open = (name) => page.goto(pathToFileURL(`${folder}/${name}`).href);
  for (const width of [375, 1280]) {
    await page.setViewportSize({ width, height: 800 });
    await open("plan.html");
    for (const row of await page.locator("#incidents summary").all()) await row.click();
    assert.deepEqual(await overflowing(page), [], `plan.html at ${width} px`);
    await page.getByText("Transport, not stock, is the limit").waitFor();
    await page.locator("#changes").getByText("Atlantis").waitFor();
    await page.locator(".filters label", { hasText: "Estimates" }).click();
    assert.match((await page.locator("#incidents summary:visible").allInnerTexts()).join("|"), /^[^|]*estimate[^|]*about 100 people[^|]*est\.$/);

    await open("pick-lists.html");
    assert.deepEqual(await overflowing(page), [], `pick-lists.html at ${width} px`);
    await page.getByRole("checkbox").first().check();
  }
  assert.deepEqual(await page.getByRole("heading").allInnerTexts(), ["Pick list: Harbour", "Pick list: Hill"]);
  assert.equal(await page.getByText("Checked by").count(), 2);
  assert.equal(await sheets(page), 2);

  // The width of A4 between its margins. Closed rows are printed open.
  await page.setViewportSize({ width: 700, height: 1000 });
  await page.emulateMedia({ media: "print" });
  await open("plan.html");
  assert.deepEqual(await overflowing(page), [], "plan.html on paper");
  assert.match(await page.locator("#incidents").innerText(), /starter allotment/);
}

async function main(folder, chromium) {
  const browser = await playwright.chromium.launch({ executablePath: chromium, args: ["--disable-gpu", "--disable-background-networking"] });
  try {
    const [page, errors] = [await browser.newPage(), []];
    // A breach of the content security policy is one.
    page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
    await check(page, folder);
    assert.deepEqual(errors, []);
  } finally {
    await browser.close();
  }
}

main(...process.argv.slice(2));
