// The server draws every page. This script keeps pages current, sends forms and
// steps through wizards; attributes in the templates tell it where.

const one = (selector, root = document) => root.querySelector(selector);
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
const pause = (millis) => new Promise((resolve) => setTimeout(resolve, millis));
const fields = (form) => new URLSearchParams(new FormData(form));
const toLogin = () => location.assign(`/login?next=${encodeURIComponent(location.pathname + location.search)}`);

// Times

const formats = {
  full: new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short" }),
  short: new Intl.DateTimeFormat("en-GB", { day: "numeric", month: "short", hour: "2-digit", minute: "2-digit" }),
  exact: new Intl.DateTimeFormat("en-GB", { dateStyle: "full", timeStyle: "long" }),
  ago: {
    format(date) {
      const seconds = (date - Date.now()) / 1000;
      const units = [["year", 31557600], ["month", 2629800], ["day", 86400], ["hour", 3600], ["minute", 60]];
      const [unit, length] = units.find(([, length]) => Math.abs(seconds) >= length) ?? [];
      if (!unit) return seconds > 5 ? "in a moment" : "just now";
      return new Intl.RelativeTimeFormat("en", { style: "short" }).format(Math.round(seconds / length), unit).replace(".", "");
    },
  },
};

function localize(root) {
  for (const time of all("time[data-show]", root)) {
    const date = new Date(time.dateTime);
    time.textContent = formats[time.dataset.show].format(date);
    if (time.dataset.show !== "short") time.title = formats.exact.format(date);
  }
  return root;
}

// Keeping the page current

async function fetchHTML(url) {
  const response = await fetch(url, { headers: { "Synvault-Redraw": "1" } });
  if (response.status === 401) toLogin();
  return localize(new DOMParser().parseFromString(await response.text(), "text/html"));
}

// morph makes a node like another, in place, so that focus, selection and
// scrolling survive. What is marked data-own belongs to the user.
function morph(node, wanted) {
  if (node.nodeName !== wanted.nodeName || node.id !== wanted.id) {
    node.replaceWith(wanted);
    if (wanted instanceof Element) enliven(wanted);
  } else if (!(node instanceof Element)) {
    if (node.data !== wanted.data) node.data = wanted.data;
  } else if (!node.hasAttribute("data-own") && !node.isEqualNode(wanted)) {
    for (const name of node.getAttributeNames()) if (name !== "open" && !wanted.hasAttribute(name)) node.removeAttribute(name);
    for (const { name, value } of wanted.attributes) if (node.getAttribute(name) !== value) node.setAttribute(name, value);
    morphChildren(node, [...wanted.childNodes]);
  }
}

function morphChildren(parent, wanted) {
  const ids = new Set(wanted.map((child) => child.id));
  for (const child of [...parent.children]) if (child.id && !ids.has(child.id)) child.remove();
  wanted.forEach((child, i) => {
    const known = child.id && [...parent.children].find((other) => other.id === child.id);
    const here = parent.childNodes[i];
    if (known && known !== here) parent.insertBefore(known, here);
    if (known || (here && !here.id && !child.id)) return morph(known || here, child);
    parent.insertBefore(child, here ?? null);
    if (child instanceof Element) enliven(child);
  });
  while (parent.childNodes.length > wanted.length) parent.lastChild.remove();
}

const stale = { page: false, dock: false, drawing: false };

// refresh draws the page or the dock again. However many events come, it leaves
// the server at least half of the time.
async function refresh(what = "page") {
  stale[what] = true;
  if (stale.drawing) return;
  stale.drawing = true;
  while (stale.page || stale.dock) {
    const began = performance.now();
    const url = stale.page ? location.href : "/parts/dock";
    stale.page = stale.dock = false;
    const fresh = await fetchHTML(url).catch(() => null); // the feed tells of an outage
    for (const id of ["#main", "#dock"]) if (fresh && one(id, fresh)) morph(one(id), one(id, fresh));
    if (fresh?.title) document.title = fresh.title;
    await pause(Math.max(200, performance.now() - began));
  }
  stale.drawing = false;
}

// A hidden tab gives its connection back: a browser allows a server only six.
function follow(after) {
  let feed;
  function connect() {
    feed?.close();
    if (document.hidden) return;
    const missed = !after;
    feed = new EventSource(`/events?after=${after ?? ""}`);
    after = undefined;
    feed.onopen = () => {
      one("#offline").hidden = true;
      if (missed) refresh();
    };
    feed.onmessage = ({ data }) => JSON.parse(data).type.startsWith("synvault.inspect.") || refresh();
    feed.onerror = async ({ target }) => {
      target.close();
      await pause(2000); // leaving the page ends the feed too
      if (target !== feed) return;
      one("#offline").hidden = false;
      refresh("dock"); // finds out whether the login has ended
      connect();
    };
  }
  connect();
  document.addEventListener("visibilitychange", connect);
  // Progress is not in the log, and a job becomes overdue without an event.
  setInterval(() => document.hidden || !one("[data-busy]") || refresh(one("[data-progress]") ? "page" : "dock"), 1000);
  setInterval(() => document.hidden || refresh(), 30000);
}

// Sending forms

function notes({ message, notice, warnings = [] }) {
  const note = (tone) => (text) => {
    const p = make("p", { className: `note is-${tone}`, role: tone === "failed" ? "alert" : null });
    p.append(...text.split("`").map((piece, i) => (i % 2 ? make("code", { textContent: piece }) : piece)));
    return p;
  };
  return [...(message ? [message] : []).map(note("failed")), ...(notice ? [notice] : []).map(note("completed")), ...warnings.map(note("mixed"))];
}

// Bad news stays until it is dismissed.
function toast(outcome) {
  for (const note of notes(outcome)) {
    note.append(make("button", { className: "quiet", textContent: "×", ariaLabel: "Dismiss", onclick: () => note.remove() }));
    one("#toasts").append(note);
    if (note.matches(".is-completed")) pause(5000).then(() => note.remove());
  }
}

// post sends a form, shows what came of it, and reports whether that was good.
async function post(form, url, button) {
  if (button.ariaBusy) return false;
  const box = one(".outcome", form);
  box?.replaceChildren();
  button.ariaBusy = "true";
  const outcome = await fetch(url, { method: "POST", body: fields(form) })
    .then((response) => {
      if (response.status === 401 && form.id !== "login") toLogin();
      return response.json();
    })
    .catch(() => ({ message: "The server did not answer. Check whether this was done before you try again." }));
  if (outcome.go && !("stay" in button.dataset)) {
    sessionStorage.setItem("outcome", JSON.stringify(outcome));
    location.assign(outcome.go);
    return true;
  }
  button.ariaBusy = null;
  if (box) {
    box.replaceChildren(...notes(outcome));
    box.scrollIntoView({ block: "nearest" });
  } else {
    toast(outcome);
    refresh();
  }
  return !outcome.message;
}

function confirmed(button) {
  const dialog = one("#confirm");
  one("#question").textContent = button.dataset.confirm;
  one(".danger", dialog).textContent = button.textContent;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "yes")));
}

document.addEventListener("submit", async (event) => {
  const form = event.target;
  const button = event.submitter ?? one("button", form);
  const url = button?.getAttribute("formaction") ?? form.getAttribute("action");
  if (form.method === "dialog" || ("native" in form.dataset && url === form.getAttribute("action"))) return;
  event.preventDefault();
  if (form.matches(".filter")) return;
  button.closest("[popover]")?.hidePopover();
  if (form.matches(".wizard") && !(await advance(form, button))) return;
  if (!button.dataset.confirm || (await confirmed(button))) post(form, url, button);
});

// Wizards

const stepsOf = (form) => all("[data-step]", form);
const currentStep = (form) => stepsOf(form).find((step) => !step.hidden);
const valid = (step) => all("input, select, textarea", step).every((field) => field.reportValidity());

function startWizard(form) {
  form.noValidate = true; // only the step in view is checked
  const stepper = one(".stepper", form);
  stepsOf(form).forEach((step, i) => {
    const tab = make("li");
    tab.append(make("button", { type: "button", textContent: step.dataset.step, disabled: true, onclick: () => showStep(form, i) }));
    stepper.insertBefore(tab, one("[data-later]", stepper));
  });
  one("[data-back]", form).onclick = () => showStep(form, stepsOf(form).indexOf(currentStep(form)) - 1);
  showStep(form, 0);
}

function showStep(form, shown) {
  const steps = stepsOf(form);
  const tabs = all(".stepper button", form);
  const next = one("[data-next]", form);
  steps.forEach((step, i) => {
    step.hidden = i !== shown;
    tabs[i].parentNode.ariaCurrent = i === shown ? "step" : null;
    tabs[i].parentNode.classList.toggle("done", i < shown);
  });
  one("[data-back]", form).hidden = shown === 0;
  next.textContent = shown === steps.length - 1 ? next.dataset.last : "Next";
  one(".outcome", form).replaceChildren();
  if (tabs[shown].disabled && shown === 0) tabs[0].disabled = false;
  else {
    tabs[shown].disabled = false;
    Object.assign(steps[shown], { tabIndex: -1 }).focus();
  }
  update(form);
}

// advance goes to the next step, and reports whether there was none left. The
// server checks a step once; a later mistake must not bar the way back to it.
async function advance(form, button) {
  const steps = stepsOf(form);
  const at = steps.indexOf(currentStep(form));
  if (!valid(steps[at])) return false;
  if (at === steps.length - 1) return true;
  const unseen = all(".stepper button", form)[at + 1].disabled;
  if (!unseen || !form.dataset.check || (await post(form, form.dataset.check, button))) showStep(form, at + 1);
  return false;
}

// Fields that depend on others

// load fills an element from the server, once it is in view, and again whenever
// the fields that it names in data-with change.
async function load(element) {
  if (element.closest("[hidden]")) return;
  const url = new URL(element.dataset.load, location);
  const names = element.dataset.with?.split(" ");
  for (const [name, value] of names ? fields(element.closest("form")) : []) {
    if (names.includes("*") || names.includes(name)) url.searchParams.set(name, value);
  }
  if (element.dataset.loading === url.href) return;
  element.dataset.loading = url.href;
  const fresh = await fetchHTML(url).catch(() => null);
  if (element.dataset.loading !== url.href) return;
  if (!fresh) return element.replaceChildren(...notes({ message: "The server did not answer." }));
  element.replaceChildren(...fresh.body.childNodes);
  if (element.closest("form")) update(element.closest("form"));
}

function update(form) {
  const values = new FormData(form);
  for (const section of all("[data-when]", form)) {
    const { when, is } = section.dataset;
    const value = values.get(`typed_${when}`) || values.get(when) || "";
    section.hidden = section.disabled = !is.split(" ").some((start) => value.startsWith(start));
  }
  for (const { dataset } of all("[data-suggests]:checked", form)) {
    const field = form.elements[dataset.suggests];
    if (!field.dataset.typed) field.value = dataset.value;
  }
  for (const echo of all("[data-echo]", form)) {
    const name = echo.dataset.echo;
    echo.textContent = one(`[name=${name}]:checked`, form)?.dataset.text ?? values.get(name);
  }
  all("[data-load]", form).forEach(load);
}

// pickPreset checks the preset that says what a field does, or else the one that says nothing.
function pickPreset(field) {
  const presets = all(`[data-sets="${field.name}"]`, field.form);
  const preset = presets.find(({ dataset }) => dataset.value === field.value.trim()) ?? presets.find(({ dataset }) => !("value" in dataset));
  if (preset) preset.checked = true;
}

document.addEventListener("input", ({ target }) => {
  const { form, dataset } = target;
  if (dataset.filters) {
    for (const choice of one(`#${dataset.filters}`).children) choice.hidden = !choice.textContent.toLowerCase().includes(target.value.toLowerCase());
  } else if (form.matches(".filter")) {
    history.replaceState(null, "", `?${fields(form)}`);
    refresh();
  } else {
    if (dataset.sets && "value" in dataset) form.elements[dataset.sets].value = dataset.value;
    dataset.typed = "yes";
    pickPreset(target);
    update(form);
  }
});

document.addEventListener("click", ({ target }) => {
  const trial = target.closest("[data-try]");
  if (trial && valid(currentStep(trial.form))) post(trial.form, trial.dataset.try, trial);
  if (target.closest("#theme")) {
    const root = document.documentElement;
    const dark = root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    root.dataset.theme = dark ? "light" : "dark";
    document.cookie = `theme=${root.dataset.theme}; path=/; max-age=31536000; samesite=lax`;
  }
});

document.addEventListener("keydown", (event) => {
  const search = one("input[type=search]");
  if (event.key === "/" && search && !event.target.matches("input, textarea, select")) {
    event.preventDefault();
    search.focus();
  }
});

// enliven starts whatever is new on the page.
function enliven(root) {
  const within = (selector) => [root, ...all(selector, root)].filter((element) => element.matches(selector));
  for (const zones of within("#zones")) {
    zones.append(...Intl.supportedValuesOf("timeZone").map((zone) => new Option(zone)));
    one("[name=timezone]").value ||= formats.full.resolvedOptions().timeZone;
  }
  within("[name=cron]").forEach(pickPreset);
  within(".wizard").forEach(startWizard);
  within("[data-load]").forEach(load);
}

function logInFromLink(form) {
  form.elements.next.value = new URLSearchParams(location.search).get("next") ?? "";
  if (!location.hash) return;
  form.elements.token.value = location.hash.slice(1);
  history.replaceState(null, "", location.pathname + location.search);
  form.requestSubmit();
}

if (one("#login")) {
  logInFromLink(one("#login"));
  addEventListener("hashchange", () => logInFromLink(one("#login")));
} else {
  enliven(localize(document.body));
  toast(JSON.parse(sessionStorage.getItem("outcome") ?? "{}"));
  sessionStorage.removeItem("outcome");
  follow(document.body.dataset.sequence);
}
// A page that the back button brings up again has no request under way.
addEventListener("pageshow", () => all("[aria-busy]").forEach((button) => (button.ariaBusy = null)));
document.body.dataset.ready = "";
