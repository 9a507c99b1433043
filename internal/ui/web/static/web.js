// Keeps a page up to date, sends its forms, and gives it keys. The server
// writes all of the HTML.
"use strict";

const byId = (id) => document.getElementById(id);

// Updates

let updates = null;
let reconnectTimer = 0;

// The server may close a connection after one look. Contact is lost only if one brings nothing.
function connect() {
  clearTimeout(reconnectTimer);
  updates?.close();
  if (!document.body.dataset.events) {
    return;
  }
  const address = new URL(document.body.dataset.events, location);
  address.searchParams.set("q", byId("search")?.value ?? "");
  if (document.hidden) {
    address.searchParams.set("hidden", "");
  }
  let heard = false;
  updates = new EventSource(address);
  updates.onmessage = (event) => update(JSON.parse(event.data));
  updates.addEventListener("alive", () => {
    heard = true;
    byId("lost").hidden = true;
  });
  updates.onerror = () => {
    byId("lost").hidden = heard;
    heard = false;
    if (updates.readyState === EventSource.CLOSED) {
      reconnectTimer = setTimeout(connect, 5000);
    }
  };
}

function update(html) {
  const parts = document.createElement("template");
  parts.innerHTML = html;
  for (const part of [...parts.content.children]) {
    if (part.id === "log-lines") {
      newerLog = part;
      showNewerLog();
    } else {
      morph(byId(part.id), part);
    }
  }
  filterSteps();
  showSelection();
}

let newerLog = null;

// A log stands still while it is read further up than its end.
function showNewerLog() {
  const log = document.querySelector(".log");
  const isAtEnd = log.scrollHeight - log.scrollTop - log.clientHeight < 8;
  if (newerLog && (isAtEnd || newerLog.dataset.query !== byId("log-lines").dataset.query)) {
    morph(byId("log-lines"), newerLog);
    newerLog = null;
    log.scrollTop = log.scrollHeight;
  }
}

// These attributes are set in the browser, and an update leaves them alone.
const ownAttributes = new Set(["open", "aria-busy"]);

// morph changes a node to match another. Nodes that stay keep their focus, their
// scroll position and what was typed into them.
function morph(node, wanted) {
  if (node.isEqualNode(wanted)) {
    return;
  }
  if (node.nodeType !== Node.ELEMENT_NODE) {
    node.nodeValue = wanted.nodeValue;
    return;
  }
  for (const name of node.getAttributeNames()) {
    if (!wanted.hasAttribute(name) && !ownAttributes.has(name)) {
      node.removeAttribute(name);
    }
  }
  for (const { name, value } of wanted.attributes) {
    if (node.getAttribute(name) !== value && !ownAttributes.has(name)) {
      node.setAttribute(name, value);
    }
  }
  morphChildren(node, wanted);
}

function morphChildren(parent, wantedParent) {
  const wantedIds = new Set([...wantedParent.children].map((child) => child.id));
  let next = parent.firstChild;
  for (const wanted of [...wantedParent.childNodes]) {
    const match = findMatch(next, wanted, wantedIds);
    if (!match) {
      parent.insertBefore(wanted, next);
      continue;
    }
    removeUpTo(next, match);
    morph(match, wanted);
    next = match.nextSibling;
  }
  removeUpTo(next, null);
}

// findMatch looks among a node and its later siblings for one that can become
// the wanted node. It never passes over a node whose id is still wanted.
function findMatch(first, wanted, wantedIds) {
  for (let node = first; node; node = node.nextSibling) {
    if (node.nodeName === wanted.nodeName && node.id === wanted.id) {
      return node;
    }
    if (node.id && wantedIds.has(node.id)) {
      break;
    }
  }
  return null;
}

// A card in which something has been written stays, with the question or the work that it was for.
function removeUpTo(node, end) {
  while (node !== end) {
    const next = node.nextSibling;
    if (node.matches?.(".card") && node.querySelector("textarea")?.value) {
      node.dataset.outdated = "";
    } else {
      node.remove();
    }
    node = next;
  }
}

// Forms

async function send(event) {
  event.preventDefault();
  const form = event.target;
  if (form.ariaBusy) {
    return;
  }
  form.ariaBusy = "true";
  const next = form.dataset.next;
  let refusal = "";
  try {
    const body = new URLSearchParams(new FormData(form));
    const response = await fetch(form.action, { method: "POST", body, redirect: "manual" });
    if (response.type === "opaqueredirect" && next) {
      location.assign(next);
      return;
    } else if (response.type === "opaqueredirect") {
      form.reset();
      form.querySelector(":focus")?.blur();
    } else {
      refusal = await response.text();
    }
  } catch {
    refusal = "The command could not be sent. Is `ralph squad web` still running?";
  }
  form.ariaBusy = null;
  byId("refusal").textContent = refusal;
  byId("refusal").hidden = refusal === "";
  connect();
}

// picksOf returns the checkboxes of steps that a checkbox for several stands for.
const picksOf = (all) => [...all.closest("[data-group], form").querySelectorAll("[name=pick]")];

function select(event) {
  if (event.target.matches("[data-all]")) {
    for (const pick of picksOf(event.target)) {
      pick.checked = event.target.checked;
    }
  }
  showSelection();
}

function showSelection() {
  for (const all of document.querySelectorAll("[data-all]")) {
    const picks = picksOf(all);
    all.checked = picks.every((pick) => pick.checked);
    all.indeterminate = !all.checked && picks.some((pick) => pick.checked);
  }
}

function filterSteps() {
  const filter = byId("filter")?.value.toLowerCase();
  for (const row of byId("step-rows")?.children ?? []) {
    const words = [...row.childNodes].map((part) => part.textContent).join(" ");
    row.hidden = !words.toLowerCase().includes(filter);
  }
}

let searchTimer = 0;

function searchLog() {
  clearTimeout(searchTimer);
  searchTimer = setTimeout(connect, 150);
}

// Keys

// moveFocus goes to the next or the previous run, step or file.
function moveFocus(distance) {
  const all = document.querySelectorAll(".row, .file > summary");
  const stops = [...all].filter((stop) => !stop.hidden);
  const index = Math.max(stops.indexOf(document.activeElement) + distance, 0);
  const stop = stops[index];
  stop?.focus();
  stop?.closest(".file")?.scrollIntoView();
}

// No single key changes a run: a key only moves the focus, or follows a link.
function onKey(event) {
  if (event.key === "Escape" && byId("refusal")) {
    byId("refusal").hidden = true;
  }
  const field = event.target.closest("input:not([type=checkbox]), textarea");
  if (field) {
    if (event.key === "Escape") {
      event.preventDefault(); // the browser would empty a search field
      field.blur();
    } else if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
      field.form?.requestSubmit();
    }
    return;
  }
  if (event.ctrlKey || event.metaKey || event.altKey) {
    return;
  }
  const target = document.querySelector(`[data-key="${CSS.escape(event.key)}"]`);
  if (event.key === "j") {
    moveFocus(1);
  } else if (event.key === "k") {
    moveFocus(-1);
  } else if (event.key === "x") {
    event.target.closest(".pick")?.querySelector("input").click();
  } else if (event.key === "u") {
    document.querySelector(".trail > a:last-child")?.click();
  } else if (target?.matches("a, [popovertarget]")) {
    target.click();
  } else if (target) {
    target.focus();
  } else {
    return;
  }
  event.preventDefault();
}

document.addEventListener("submit", send);
document.addEventListener("change", select);
document.addEventListener("keydown", onKey);
document.addEventListener("visibilitychange", connect);
byId("filter")?.addEventListener("input", filterSteps);
byId("search")?.addEventListener("input", searchLog);
byId("refusal")?.addEventListener("click", (event) => (event.target.hidden = true));
document.querySelector(".log")?.scrollTo(0, 1e9);
document.querySelector(".log")?.addEventListener("scroll", showNewerLog);
connect();
