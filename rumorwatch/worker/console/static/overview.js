// The lead's view: open cases, how fast and how they are judged, and whether workers keep up.
import { changeQuery, get, latestOnly, query, session, withQuery } from "./api.js";
import { columnChart } from "./charts.js";
import { badge, counted, duration, figures, fill, languageName, make, percent, redraw, table, whole } from "./dom.js";
import { REASONS, failed, hint, loading, options, setTitle } from "./widgets.js";

const PERIODS = { 1: "Last 24 hours", 7: "Last 7 days", 30: "Last 30 days", 90: "Last 90 days" };
const WORKER_STATES = {
  keeping_up: ["Keeping up", "support"], behind: ["Behind", "deny"], stopped: ["Not running", "deny"], unknown: ["Unknown", "query"],
};

const card = (title, ...content) => make("section", { class: "card" }, make("h2", {}, title), content);
const link = (text, filters) => make("a", { href: withQuery("/", filters), "data-focus": JSON.stringify(filters) }, make("bdi", {}, text));

function shares(title, filter, groups, name) {
  const row = (group) => [link(name(group.name), { [filter]: group.name, state: "all" }), ...[group.cases, group.confirmed, group.dismissed].map(whole), percent(group.share_confirmed)];
  return card(title, groups.length
    ? table(title, [filter === "reason" ? "Reason" : "Language", "Cases", "Confirmed", "Dismissed", "Share confirmed"], groups.map(row))
    : hint("No case was opened in this period."));
}

function workersContent(workers) {
  const [text, kind] = WORKER_STATES[workers.state];
  return [make("h2", {}, "Workers ", badge(text, kind)),
    workers.waiting !== null && figures([["Posts waiting", whole(workers.waiting)], ["Oldest has waited", duration(workers.oldest_wait_s)]]), hint(workers.detail)];
}

export function overviewView() {
  const period = make("select", { "aria-label": "Period", onchange: () => changeQuery({ days: period.value }) }, options(PERIODS));
  const content = make("div", {}, loading("the overview"));
  const workers = make("section", { class: "card" }, make("h2", {}, "Workers"), hint("Asking Kafka…"));
  const element = make("div", { class: "page" }, make("div", { class: "bar" }, make("h1", { class: "grow" }, "Overview"), period), content);
  const latest = latestOnly();

  function draw(overview) {
    const holders = Object.entries(overview.open_by_assignee).map(([name, count]) => [link(name, { assignee: name }), whole(count)]);
    redraw(content,
      make("div", { class: "columns" },
        card("Open cases", figures([["Open", link(whole(overview.open), {})], ["With nobody", link(whole(overview.unassigned), { assignee: "nobody" })],
          ["Oldest", duration(overview.oldest_open_s)]]), hint("These are of any age.")),
        card("Time to a verdict", figures([["Median", duration(overview.median_wait_s)], ["Nine in ten within", duration(overview.wait_90th_percentile_s)]]),
          hint(overview.judged ? `From the first alert, for the ${counted(overview.judged, "case")} judged in this period.` : "No case was judged in this period.")),
        workers),
      make("div", { class: "columns wide" },
        shares("Verdicts by reason", "reason", overview.by_reason, (reason) => REASONS[reason] ?? reason),
        shares("Verdicts by language", "language", overview.by_language, languageName),
        card("Cases opened each day", columnChart("Cases opened each day, in UTC", overview.days.map((day) => day.opened), (n) => overview.days[n].date)),
        card("Who has the open cases", holders.length ? table("Open cases by reviewer", ["Reviewer", "Open cases"], holders) : hint("Nobody has taken an open case."))));
  }

  function show() {
    setTitle("Overview");
    period.value = query().days ?? "7";
    latest(get("/overview", { days: query().days })).then(draw, (error) => fill(content, failed("the overview", error, show)));
    get("/workers").catch((error) => ({ state: "unknown", waiting: null, detail: error.message })).then((answer) => fill(workers, workersContent(answer)));
  }
  return { element, show, refresh: () => session.isDue && show() };
}
