// Plays one story of an operator at the dashboard, in headless Chromium. Exits 0 if it went as it should.
//
// Usage: dashboard.cjs STORY WARDPOST CHROMIUM, where STORY names a file in dashboard/
const { Stage } = require("./dashboard/stage.cjs");

async function main(story, wardpost, chromium) {
  const play = require(`./dashboard/${story}.cjs`);
  const stage = new Stage(wardpost, chromium);
  try {
    await Promise.race([play(stage), stage.trouble]);
  } catch (error) {
    console.error(error, `\nThe page showed:\n${await stage.shown()}`);
    process.exitCode = 1;
  }
  await stage.close();
  // A story that trouble cut short may still be waiting.
  process.exit();
}

main(...process.argv.slice(2));
