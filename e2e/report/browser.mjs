// Plays a scene in Chromium, on the runs that browser_test.go has set up.
//
//   node browser.mjs SCENE URL
import assert from "node:assert/strict";
import { chromium } from "playwright-core";

const [scene, url] = process.argv.slice(2);
const browser = await chromium.launch({
  executablePath: process.env.RALPH_CHROMIUM,
  args: ["--disable-gpu", "--disable-quic"],
});
const context = await browser.newContext({ viewport: { width: 1200, height: 800 } });
context.setDefaultTimeout(60_000);

// Anything that the policy blocks is an error on the console.
const problems = [];
context.on("weberror", (error) => problems.push(error.error().message));
context.on("dialog", (dialog) => {
  problems.push("a dialog opened");
  dialog.dismiss();
});
context.on("console", (message) => {
  if (message.type() === "error" && !message.text().includes("409")) {
    problems.push(message.text());
  }
});
context.on("request", (request) => {
  if (new URL(request.url()).origin !== new URL(url).origin) {
    problems.push("a request went to " + request.url());
  }
});

const page = await context.newPage();
const see = (selector, text, tab = page) => tab.locator(selector, { hasText: text }).first().waitFor();

// press waits for the page's script, and then presses each key.
async function press(...keys) {
  await page.waitForLoadState();
  for (const key of keys) {
    await page.keyboard.press(key);
  }
}

// look checks a page in light on a wide screen, and in dark on a phone.
async function look(name) {
  const papers = new Set();
  for (const [colorScheme, width] of [["dark", 360], ["light", 1200]]) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 800 });
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), name + " is too wide");
    papers.add(await page.evaluate(() => getComputedStyle(document.body).backgroundColor));
    await page.screenshot({ path: `${name}-${colorScheme}.png` });
  }
  assert.equal(papers.size, 2, "dark and light look the same");
  assert.equal(await page.locator("img, body script").count(), 0, "text became markup");
}

async function reportLoadTime(name) {
  await page.waitForLoadState();
  const timing = await page.evaluate(() => performance.getEntriesByType("navigation")[0].toJSON());
  console.log(`${name}: served in ${timing.responseStart | 0} ms, loaded in ${timing.loadEventStart | 0} ms`);
}

async function openRun() {
  await page.goto(url);
  await look("list");
  await press("j", "Enter");
  await see("h2", "Needs you");
  await page.waitForLoadState();
}

async function steer() {
  await openRun();
  await see("h1", "<script>alert(1)</script>");
  await look("run");
  const runTab = await context.newPage();
  await runTab.goto(page.url());

  // Held work is rejected in one tab, while a second shows its first diff.
  await press("n");
  await see(".added .string", '"red"');
  await see(".added", "<img src=x onerror=alert(1)>");
  await look("held");
  const staleTab = await context.newPage();
  await staleTab.goto(page.url());
  const staleApproval = await staleTab.locator("form:has(#approve)").getAttribute("action");
  await press("a", "Tab");
  await page.keyboard.type("use blue");
  await press("Control+Enter");
  await see("#reload", "Show the new diff");
  await see("#reload", "Show the new diff", staleTab);
  assert.equal(await staleTab.locator("#approve").count(), 0, "work that was not read can be approved");
  const status = await staleTab.evaluate(async (to) => (await fetch(to, { method: "POST" })).status, staleApproval);
  assert.equal(status, 409);
  await staleTab.close();
  await press("a");
  await see(".added .string", '"blue"');
  await press("a", "Enter");
  await see("h1 .badge", "landed");
  await see("#step-rows .row", /landed.*Paint/s, runTab);

  // A refusal is shown, and the hint is kept.
  await press("n");
  await see("h1", "Mend");
  await look("failed");
  await press("a");
  await page.keyboard.type("oil it");
  await page.fill("[name=provider]", "nobody");
  await press("Enter");
  await see("#refusal", "nobody");
  await page.fill("[name=provider]", "");
  await press("Enter");
  await see("h1 .badge", "landed");

  // What is being typed outlasts an update.
  await press("n");
  await see(".question", "When? <img");
  await press("a");
  await page.keyboard.type("at noon\n");
  await runTab.locator("#need-you .row", { hasText: "Dry" }).click();
  await runTab.getByRole("button", { name: "Approve" }).click();
  await see("#head", "the run is running");
  await page.keyboard.type("sharp");
  await press("Control+Enter");
  await see("h1 .badge", "landed");

  await press("n");
  await see("h1", "Demolish");
  await page.getByText("Cancel…").click();
  await press("Tab", "Enter");
  await see("h1 .badge", "canceled");
  await press("u");
  await see(".figures", "3 landed, 1 canceled, 1 under way");
  await press("d");
  await see(".added", "oiled");
}

async function large() {
  await openRun();
  assert.equal(await page.locator("#step-rows .row").count(), 1000);
  assert.equal(await page.locator(".graph a").count(), 1000);
  assert.equal(await page.locator(".graph path").count(), 3);
  await look("large-run");
  await press("/");
  await page.keyboard.type("finish");
  assert.equal(await page.locator("#step-rows .row:visible").count(), 1);
  await reportLoadTime("1,000 steps");

  await press("Escape", "n");
  await see("h1", "Generate");
  await reportLoadTime("a diff of 10,000 lines");
  assert.equal(await page.locator(".lines .added").count(), 10_000);
  await see(".added .keyword", "var");
  await look("large-diff");
  await press("/");
  await page.keyboard.type("line 12");
  await see("#log-lines > p", "111 of");
  // This line is too early to be shown without a search.
  assert.equal(await page.locator(".log code").first().textContent(), "line 12");
  assert.equal(await page.locator(".log mark").count(), 111);
  await look("search");
}

try {
  await { steer, large }[scene]();
  assert.deepEqual(problems, []);
} catch (error) {
  console.error(problems);
  await page.screenshot({ path: "failure.png" });
  throw error;
} finally {
  await browser.close();
}
