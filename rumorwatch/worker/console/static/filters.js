// The queue's search box and filters. The page's address holds their values.
import { announceChange, go, post, query, session, withQuery } from "./api.js";
import { fill, languageName, make } from "./dom.js";
import { REASONS, STATES, afterPause, ask, field, hint, options } from "./widgets.js";

const FILTERS = ["q", "state", "language", "reason", "assignee", "hours", "since", "until", "sort"];
const PERIODS = { "": "Any time", 1: "Last hour", 24: "Last 24 hours", 168: "Last 7 days", 720: "Last 30 days", dates: "Between dates…" };
const ORDERS = { "": "Most urgent", newest: "Newest", reach: "Widest reach", confidence: "Most confident" };

export const currentFilters = () => Object.fromEntries(Object.entries(query()).filter(([name, value]) => value && FILTERS.includes(name)));

function choicesNow() {
  const { open, ...closed } = STATES;
  const named = (values, name) => Object.fromEntries(values.map((value) => [value, name(value)]));
  return {
    state: { "": open, ...closed, all: "Any state" },
    assignee: { "": "Anyone", me: "Me", nobody: "Nobody", ...named(session.reviewers, String) },
    language: { "": "Any language", ...named(session.languages, languageName) },
    reason: { "": "Any reason", ...REASONS },
    hours: PERIODS,
    sort: ORDERS,
  };
}

function saveWatch() {
  const filters = currentFilters();
  const content = [field("Name", make("input", { name: "name", value: filters.q, required: true, maxlength: 60, dir: "auto" })),
    hint("A watch keeps this search in the menu for the whole team, and counts its new cases.")];
  ask("Save this search as a watch", content, "Save", async ({ name }) => {
    const { id } = await post("/watches", { name, filters });
    announceChange();
    go(withQuery("/", { ...filters, watch: id }));
  });
}

/** Returns the form, its search box, and `show`, which makes it agree with the address. */
export function filterForm() {
  const apply = (changes, replace) => go(withQuery(location.pathname, { ...currentFilters(), ...changes }), { replace });
  // A new search gets one entry in the browser's history, however many letters it has.
  const applySearch = () => search.isConnected && search.value !== (query().q ?? "") && apply({ q: search.value }, Boolean(query().q && search.value));
  const search = make("input", { type: "search", dir: "auto", maxlength: 300, placeholder: "Search posts, notes and ids", "aria-label": "Search cases", oninput: afterPause(applySearch) });
  const labels = { state: "State", assignee: "Assignee", language: "Language", reason: "Reason", hours: "Time of the alert", sort: "Order" };
  const selects = Object.entries(labels).map(([name, label]) =>
    make("select", { name, "aria-label": label, onchange: ({ target: { value } }) => (name === "hours" ? choosePeriod(value) : apply({ [name]: value })) }));

  function choosePeriod(hours) {
    if (hours !== "dates") return apply({ hours, since: null, until: null });
    showChoices();
    const input = (name) => make("input", { type: "datetime-local", name, max: "2999-12-31T23:59", value: query()[name]?.slice(0, 16) });
    ask("Alerted between", [field("From, in UTC", input("since")), field("Until, in UTC", input("until"))], "Filter", ({ since, until }) =>
      apply({ hours: null, since: since && `${since}:00Z`, until: until && `${until}:00Z` }));
  }

  const submit = (event) => {
    event.preventDefault();
    applySearch();
    search.blur(); // so that the keys work on the results
  };
  const form = make("form", { role: "search", class: "filters", onsubmit: submit },
    make("div", { class: "bar" }, search, make("button", { type: "button", onclick: saveWatch }, "Save as a watch")),
    make("div", { class: "selects" }, selects));

  function show() {
    if (search.value !== (query().q ?? "")) search.value = query().q ?? "";
    showChoices();
  }

  function showChoices() {
    const [filters, choices] = [currentFilters(), choicesNow()];
    const span = (filters.since || filters.until) && `${filters.since?.slice(0, 10) ?? "…"} to ${filters.until?.slice(0, 10) ?? "now"}`;
    for (const select of selects) {
      const value = { ...filters, hours: filters.hours ?? span }[select.name]?.replace(/^(open|urgency)$/, "") ?? "";
      const all = { ...choices[select.name], [value]: choices[select.name][value] ?? value };
      if (select.length !== Object.keys(all).length || ![...select.options].some((each) => each.value === value)) {
        fill(select, options(all).sort((a, b) => Boolean(a.value) - Boolean(b.value)));
      }
      select.value = value;
      select.classList.toggle("set", Boolean(value));
    }
  }
  return { form, search, show, showChoices };
}
