// Starts the console: shows the view that the address names, and asks the server what has changed.
import { announceChange, call, get, go, latestOnly, post, query, session, withQuery } from "./api.js";
import { claimsView } from "./claims.js";
import { deskView } from "./desk_view.js";
import { badge, byId, compact, counted, fill, make, redraw } from "./dom.js";
import { listenForKeys, showKeys } from "./keys.js";
import { overviewView } from "./overview.js";
import { trialView } from "./trial.js";
import { ask, failed, field, hint, keyButton, setTitle, toastError } from "./widgets.js";

const POLL_MS = 1500;
const REFRESH_MS = 10_000; // threads and ages change with no alert to say so
const VIEWS = { "/overview": overviewView, "/claims": claimsView, "/try": trialView };

const latest = latestOnly();
let [view, makeView, refreshedAt, timer] = [null, null, 0, null];

function route() {
  if (!session.reviewer) return;
  const wanted = VIEWS[location.pathname] ?? deskView;
  if (wanted !== makeView) {
    [view, makeView] = [wanted(), wanted];
    fill(byId("view"), view.element);
  }
  view.show();
  drawSide();
}

function drawSide() {
  const desk = query().watch ? `watch ${query().watch}` : query().assignee === "me" ? "/?assignee=me" : "/";
  const here = VIEWS[location.pathname] ? location.pathname : desk;
  const count = (number) => number > 0 && make("span", { class: "count" }, compact(number));
  const item = (href, text, end, name = href) =>
    make("a", { href, "aria-current": name === here && "page", "data-focus": name }, make("bdi", { class: "line grow" }, text), end);
  const watchItem = (watch) => item(withQuery("/", { ...watch.filters, watch: watch.id }), watch.name,
    watch.new ? badge(`${compact(watch.new)} new`, "open") : count(watch.cases), `watch ${watch.id}`);
  replaceIfChanged(byId("nav"), [item("/", "Queue", count(session.open)), item("/?assignee=me", "My cases", count(session.mine)),
    item("/overview", "Overview"), item("/claims", "Known claims"), item("/try", "Try a text"),
    session.watches.length > 0 && make("p", { class: "nav-title" }, "Watches"), session.watches.map(watchItem)]);
  const button = (text, onclick) => make("button", { class: "quiet", onclick }, text);
  replaceIfChanged(byId("me"), [session.demo && badge("Demo: made-up posts", "query"), make("bdi", { class: "line" }, session.reviewer),
    session.login === "none" && button("Change name", changeName),
    session.login === "accounts" && button("Sign out", () => call("DELETE", "/session").then(announceChange, toastError)),
    keyButton("Keys", "?", showKeys, { class: "quiet keys-button" })]);
}

/** A link that is replaced between the press and the release of a click loses that click. */
function replaceIfChanged(node, children) {
  const draft = make("div", {}, children);
  if (draft.innerHTML !== node.innerHTML) redraw(node, [...draft.childNodes]);
}

function changeName() {
  const content = [field("Name", make("input", { name: "name", value: session.reviewer, required: true, maxlength: 100 })), hint("Cases show it beside what you do.")];
  ask("Your name", content, "Save", (values) => post("/session", values).then(announceChange));
}

function signInForm() {
  const problem = make("p", { role: "alert", class: "problem-text" });
  const submit = (event) => {
    event.preventDefault();
    post("/session", Object.fromEntries(new FormData(event.target))).then(announceChange, (error) => fill(problem, error.message));
  };
  setTitle("Sign in");
  return make("form", { class: "card stack sign-in", onsubmit: submit }, make("h1", {}, "Sign in"),
    field("Name", make("input", { name: "name", required: true, autocomplete: "username", autofocus: true })),
    field("Password", make("input", { name: "password", type: "password", required: true, autocomplete: "current-password" })),
    problem, make("button", { class: "primary" }, "Sign in"));
}

function showBanner(...lines) {
  replaceIfChanged(byId("banner"), lines.filter(Boolean).map((line) => make("p", { class: "notice" }, line)));
}

function leaveView(content) {
  view = makeView = session.reviewer = null;
  [byId("nav"), byId("me"), byId("banner")].forEach((node) => fill(node));
  fill(byId("view"), content);
}

async function fetchStatus(isForced) {
  const status = await get("/status");
  const isDue = isForced || !view || Date.now() - refreshedAt > REFRESH_MS;
  // Each watch is a search, so they are not counted again at every change.
  return { ...status, isDue, isStale: isDue || status.changes !== session.changes, watches: isDue ? await get("/watches") : session.watches };
}

async function poll(isForced = false) {
  clearTimeout(timer);
  try {
    if (!document.hidden || !view) showStatus(await latest(fetchStatus(isForced)));
  } catch (error) {
    if (error.status === 401) return leaveView(signInForm());
    if (view) showBanner(`${error.message} This page may be out of date, and is trying again.`);
    else leaveView(make("div", { class: "page" }, make("h1", {}, "rumorwatch"), failed("the console", error, poll)));
    refreshedAt = 0;
  }
  timer = setTimeout(poll, POLL_MS);
}

function showStatus(status) {
  Object.assign(session, status);
  const unsent = status.unsent > 0 && status.problem && `${counted(status.unsent, "verdict")} saved here will be sent when Kafka is back.`;
  showBanner(status.problem, unsent, status.catching_up && !status.problem && "Reading earlier alerts. The queue is not complete yet.");
  if (status.isDue) refreshedAt = Date.now();
  if (!view) return route();
  if (status.isStale) view.refresh?.();
  drawSide();
}

function followLink(event) {
  const link = event.target.closest("a[href^='/']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
  event.preventDefault();
  go(link.getAttribute("href"));
}

addEventListener("click", followLink);
addEventListener("popstate", route);
addEventListener("changed", () => poll(true));
addEventListener("visibilitychange", () => session.reviewer && poll());
listenForKeys(() => view?.keys);
poll();
