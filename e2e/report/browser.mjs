// Plays a scene in Chromium, on the runs that browser_test.go has set up.
//
//   node browser.mjs SCENE URL <WORLD
//
// WORLD is JSON with the repository's dir, its env, and the path of ralph.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { setTimeout as pause } from "node:timers/promises";
import { promisify } from "node:util";
import { chromium } from "playwright-core";

const [scene, url] = process.argv.slice(2);
const world = JSON.parse(readFileSync(0));
const browser = await chromium.launch({
  executablePath: process.env.RALPH_CHROMIUM,
  args: ["--disable-gpu", "--disable-quic"],
});
const context = await browser.newContext({ viewport: { width: 1200, height: 800 }, ignoreHTTPSErrors: true });
const patience = 120_000;
context.setDefaultTimeout(patience);

// Anything that the policy blocks is an error on the console.
const problems = [];
context.on("weberror", (error) => problems.push(error.error().message));
context.on("dialog", (dialog) => {
  problems.push("a dialog opened");
  dialog.dismiss();
});
context.on("console", (message) => {
  if (message.type() === "error" && !/status of 40[09]/.test(message.text())) {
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


// click presses a button, and waits until its form has been answered or has gone.
async function click(name) {
  await page.getByRole("button", { name }).first().click();
  await page.locator("[aria-busy]").waitFor({ state: "detached" });
}

// sh runs a script in the repository, as the user would in a terminal.
async function sh(script) {
  const env = Object.fromEntries(world.env.map((entry) => entry.split(/=(.*)/s)));
  const options = { cwd: world.dir, env: { ...env, RALPH: world.ralph }, maxBuffer: 1 << 26, timeout: patience };
  return (await promisify(execFile)("sh", ["-c", script], options)).stdout;
}

async function until(what, holds) {
  for (const deadline = Date.now() + patience; !(await holds()); await pause(50)) {
    assert.ok(Date.now() < deadline, "gave up waiting until " + what);
  }
}

// follow opens the link that has some text, and waits for the new page's script.
async function follow(selector, text) {
  const link = await page.locator(selector, { hasText: text }).first().getAttribute("href");
  await page.goto(new URL(link, url).href);
}

async function openRunNamed(name) {
  await page.goto(url);
  await follow("#runs .row", name);
}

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

  await press("Escape");
  assert.equal(await page.inputValue("#filter"), "finish", "Esc has hidden the filter");
  assert.equal(await page.locator("#step-rows .row:visible").count(), 1);
  await see("#need-you > :nth-child(2)", "3 steps failed alike");

  await press("n");
  await see("h1", "Generate");
  await reportLoadTime("a diff of 10,000 lines");
  assert.equal(await page.locator(".lines .added").count(), 10_000);
  await see(".added .keyword", "var");
  await look("large-diff");
  await press("/");
  await page.keyboard.type("line 12");
  await see("#log-lines > p", "111 of");
  // These lines are too early to be shown without a search.
  const firstLines = (await page.locator(".log code").allTextContents()).slice(0, 6);
  assert.deepEqual(firstLines, [10, 11, 12, 13, 14, 118].map((number) => "line " + number));
  assert.equal(await page.locator(".log mark").count(), 111);
  await look("search");
}

async function failure() {
  const firstError = "the wall is crooked";
  for (const index of [0, 1]) {
    await page.goto(url);
    await follow(`#runs .row:nth-child(${index + 1})`, "failed");
    await see("#need-you .cause", firstError);
    await follow("#need-you .row", "wall");
    await see("#reason", firstError);
    assert.doesNotMatch(await page.textContent("#reason"), /PASS/);
    await see("#checks .check[open]", /exited 1 merged.*the wall is crooked/s);
    await see(".log", firstError);
  }
  await look("merged-failure");
  await page.goto("about:blank");
  await page.setContent(await sh(`"$RALPH" squad report --html`));
  assert.equal(await page.locator("h2").first().textContent(), "Failures");
  await see(".step .check[open]", firstError);
  await look("report");
}

async function stopped() {
  await openRunNamed("Killed");
  await see(".figures", "2 interrupted");
  assert.doesNotMatch(await page.textContent("#step-rows"), /working/);
  await follow("#step-rows .row", "Left");
  await page.getByText("Cancel…").click();
  await click("Cancel this step");
  await see("h1 .badge", "canceled");
  await openRunNamed("Killed");
  await see("h1 .badge", "failed");
  await sh(`touch "$SCRATCH/go"`);
  await click("Resume");
  await see(".figures", "1 landed, 1 canceled");

  await openRunNamed("Spent");
  await see("#need-you", "the budget of $0.50 is spent");
  assert.equal(await page.title(), "(1) Spent");
  await look("budget");
  await page.fill("[name=budget]", "5");
  await click("Resume");
  await see("h1 .badge", "finished");
  assert.equal(await page.title(), "Spent");
  // The queue's last news would be stale by now.
  assert.equal((await page.textContent("#queue")).trim(), "Empty");

  await openRunNamed("Absent");
  await see("#need-you .notice", "absent");
  await sh(`mv "$SCRATCH/hidden" "$SCRATCH/absent"`);
  await click("Resume");
  await see("h1 .badge", "finished");

  await sh("echo mine >wall");
  await openRunNamed("Obstructed");
  await follow("#need-you .row", "Paint");
  await click("Approve");
  await see("#head .notice", /Held back:.*wall/s);
  await look("obstructed");
  await sh("git checkout wall");
  await click("Land");
  await see("h1 .badge", "landed");
}

async function refused() {
  await page.goto(url);
  await see(".notice", "No work started");
  await see("#run-again", "run it again");
  assert.equal(await page.locator("main button").count(), 0);
}

async function meanwhile() {
  await openRunNamed("door");
  await follow("#need-you .row", "door");
  await page.fill("textarea", "No.");
  await click("Reject, and cancel the step");
  await see("#retry", "Retry");
  assert.equal(await page.locator("#retry textarea").count(), 0, "a hint is offered with no agent");

  // The question changes while its answer is typed.
  await openRunNamed("Changes");
  const run = page.url();
  await follow("#need-you .row", "Ask");
  await page.fill("textarea", "Yes, red.");
  await sh(`"$RALPH" squad answer ask green || test $? = 3`);
  await see(".question", "May I delete it all?");
  await page.locator("[data-outdated] button").click();
  await see("#refusal", "has changed since you read it");
  assert.equal(await page.inputValue("[data-outdated] textarea"), "Yes, red.");
  await look("outdated");

  // Approved work conflicts.
  await page.goto(run);
  await follow("#need-you .row", "Red");
  await click("Approve, and go to the next");
  await see("h1", "Blue");
  await until("red has landed", async () => (await sh("cat wall || true")) === "red\n");
  await click("Approve");
  await see("#reason", /changed since you approved it.*conflicts with red in wall/);

  // A log stands still while it is read.
  await page.goto(run);
  await follow("#need-you .row", "Talk");
  await click("Approve");
  await see(".log", "1499");
  await page.locator(".log").evaluate((log) => log.scrollTo(0, 100));
  const read = await page.textContent(".log");
  await sh(`touch "$SCRATCH/more"`);
  await until("more has come", () => page.evaluate(() => newerLog?.textContent.includes("1699")));
  assert.equal(await page.textContent(".log"), read);
  await page.locator(".log").evaluate((log) => log.scrollTo(0, 1e9));
  await see(".log", "1699");

  // A cancel comes during the merge, which the list of runs shows.
  await sh(`touch "$SCRATCH/end"; until [ -e "$SCRATCH/merging" ]; do sleep 0.05; done`);
  await see("#stale", "The step's work has been saved");
  const list = await context.newPage();
  await list.goto(url);
  await see("#queue .row", /checking.*talk Talk.*Changes/s, list);
  await list.screenshot({ path: "queue.png" });
  await page.getByText("Cancel…").click();
  const answered = page.waitForResponse(/\/cancel\?/);
  await click("Cancel this step");
  await see("#requested", "The cancel has been taken in");
  await answered;
  await sh(`touch "$SCRATCH/merge"`);
  await see("h1 .badge", "landed");
  await see("#late-error", "has ended already");
  await page.goto(run);
  await follow("#step-rows .row", "Blue");
  assert.equal(await page.locator("#late-error").count(), 0, "the error shows on another step");
}

async function sweep() {
  await openRunNamed("Sweep");
  const run = page.url();
  await look("sweep");
  const hiddenTab = await context.newPage();
  await hiddenTab.addInitScript(() => Object.defineProperty(document, "hidden", { value: true }));
  await hiddenTab.goto(run);
  assert.equal(await hiddenTab.title(), "(24) Sweep");

  await follow("#need-you .row", "Fill");
  await see(".index", /a \+30 −0\s+long \+1 −0 cut\s+z \+7 −0/);
  await see("#diff .file", /z.*\+7/s);
  await click("Approve, and go to the next");
  await see("h1", "m0");
  await page.goto(run);

  // The row above the one with the focus goes.
  await page.locator("#need-you .row", { hasText: "m5 " }).focus();
  await sh(`"$RALPH" squad approve m0 || test $? = 1`);
  await see("#approve-many", "19 steps to approve");
  assert.match(await page.evaluate(() => document.activeElement.textContent), /m5 /);
  await press("x", "j", "x");
  await click("Approve selected");
  await see("#approve-many", "17 steps to approve");
  assert.doesNotMatch(await page.textContent("#approve-many"), /m5 |m6 /);
  await click("Approve selected");
  await see("#refusal", "select at least one step");
  await press("Escape");
  // Steps that land move the rows, so each box is ticked once they have.
  await see(".figures", "4 landed");
  await page.getByLabel("17 steps to approve").check();
  await click("Approve selected");
  await sh(`touch "$SCRATCH/disk"`);
  await see(".figures", "21 landed");
  await page.getByLabel("2 steps failed alike").check();
  await click("Retry selected");
  await see(".figures", "23 landed, 1 failed");
  await until("the hidden tab counts one", async () => (await hiddenTab.title()) === "(1) Sweep");
}

async function graph() {
  await openRunNamed("Step");
  await look("graph");
  const crossings = await page.evaluate(() => {
    const boxes = [...document.querySelectorAll(".graph .box")].map((box) => box.getBBox());
    const isIn = ({ x, y }, b) => x > b.x + 1 && x < b.x + b.width - 1 && y > b.y && y < b.y + b.height;
    return [...document.querySelectorAll(".graph path")].map((path) => {
      const points = Array.from({ length: path.getTotalLength() }, (_, at) => path.getPointAtLength(at));
      return points.some((point) => boxes.some((box) => isIn(point, box)));
    });
  });
  assert.deepEqual(crossings, Array(6).fill(false));

  // A browser has only six connections to a server.
  const tabs = [];
  while (tabs.length < 7) {
    const tab = await context.newPage();
    await tab.goto(page.url());
    tabs.push(tab);
  }
  await sh(`"$RALPH" squad cancel`);
  for (const tab of tabs) {
    await see("h1 .badge", "canceled", tab);
    assert.ok(await tab.isHidden("#lost"));
  }
}

try {
  await { steer, large, failure, stopped, refused, meanwhile, sweep, graph }[scene]();
  assert.deepEqual(problems, []);
} catch (error) {
  console.error(problems);
  await page.screenshot({ path: "failure.png" });
  throw error;
} finally {
  await browser.close();
}
