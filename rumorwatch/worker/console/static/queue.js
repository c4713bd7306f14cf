// The list of cases. A row keeps its place until the reviewer asks for a new order, so nothing moves under
// the cursor: rows are updated where they stand, and new cases are added at the end.
import { changeQuery, get, latestOnly, query, session, withQuery } from "./api.js";
import { badge, compact, confidence, counted, facts, fill, make, pager, redraw } from "./dom.js";
import { currentFilters } from "./filters.js";
import { REASONS, ago, blank, failed, hint, keyButton, loading, stateBadge } from "./widgets.js";

const PAGE = 50;
const MOST_ROWS = 200;

export const queueAddress = (path) => withQuery(path, { ...currentFilters(), offset: query().offset, watch: query().watch });
export const caseAddress = (claimId) => queueAddress(`/cases/${encodeURIComponent(claimId)}`);

function emptyState() {
  if (Object.keys(currentFilters()).length || query().offset) {
    const wider = currentFilters().state !== "all" && make("a", { href: withQuery("/", { ...currentFilters(), state: "all" }) }, "Look in every state");
    return blank("No case matches", make("p", {}, wider, wider && " · ", make("a", { href: "/" }, "Clear the filters")));
  }
  if (session.catching_up) return blank("Reading the alerts", hint("Cases appear here as they are read."));
  if (session.languages.length) return blank("The queue is clear", hint("Every case has been dealt with. New ones appear here by themselves."));
  return blank("No alerts yet", hint("When a worker raises one, it appears here by itself. The overview shows whether workers are running."));
}

/** `onTick` is called when the ticked rows, or what they say, may have changed. */
export function caseList(onTick) {
  const [list, top, bottom] = [make("ul", { class: "rows", "aria-label": "Cases" }), make("div", { class: "bar list-top" }), make("div", { class: "list-end" })];
  const element = make("div", { class: "list" }, top, make("div", { class: "scroll" }, list, bottom));
  const entries = new Map(); // by claim id: the row, its element and its controls
  const latest = latestOnly();
  let [shownAddress, openId, total, isLoaded] = [null, null, 0, false];

  const rows = () => [...entries.values()].map((entry) => entry.row);
  const ticked = () => [...entries.values()].filter((entry) => entry.box.checked).map((entry) => entry.row);

  function add(row, isNew) {
    const box = make("input", { type: "checkbox", onchange: onTick });
    const link = make("a", { href: caseAddress(row.claim_id) });
    const item = list.appendChild(make("li", { class: "row" }, make("label", { class: "tick" }, box), link));
    entries.set(row.claim_id, { item, box, link, isNew });
    update(row);
  }

  function update(row) {
    const entry = entries.get(row.claim_id);
    const text = row.root.absent ? "The post was deleted or erased." : row.root.text || "No text";
    const drawn = JSON.stringify([row, ago(row.alerted_at).textContent]);
    entry.row = row;
    if (entry.drawn === drawn) return;
    entry.drawn = drawn;
    entry.box.setAttribute("aria-label", `Select: ${text.slice(0, 60)}`);
    entry.item.classList.toggle("closed", row.state !== (currentFilters().state ?? "open") && currentFilters().state !== "all");
    fill(entry.link,
      make("span", { class: "row-text", dir: "auto", lang: /^[a-z]{2}$/.test(row.language) && row.language }, text),
      make("span", { class: "row-side" }, make("b", {}, confidence(row.confidence || null)), ago(row.alerted_at)),
      facts(entry.isNew && badge("New", "open"), row.is_gone ? badge("Merged or erased") : row.state !== "open" && stateBadge(row.state),
        row.assignee && badge(make("bdi", {}, row.assignee === session.reviewer ? "Yours" : row.assignee), "open"),
        row.reason !== "score" && badge(REASONS[row.reason] ?? row.reason, "query"),
        `reach ${compact(row.reach)}`, row.growth > 1 && `${compact(row.growth)} posts/h`,
        row.events > 1 && counted(row.events, "event"), row.notes > 0 && counted(row.notes, "note")));
  }

  function drawEnds(fresh) {
    const arrived = [...entries.values()].filter((entry) => entry.isNew).length;
    const isInOrder = fresh.map((row) => row.claim_id).join() === [...entries.keys()].join();
    redraw(top, make("span", { class: "grow muted" }, counted(total, "case")),
      !isInOrder && keyButton(arrived ? `${arrived} new · Sort again` : "Sort again", "r", load, { class: "quiet" }));
    redraw(bottom, !entries.size && emptyState(), pager(Number(query().offset ?? 0), PAGE, total, (offset) => changeQuery({ offset })));
    markOpen(openId);
    onTick();
  }

  const fetchPage = () => get("/cases", { ...currentFilters(), offset: query().offset, limit: PAGE });

  function clear() {
    entries.clear();
    fill(list);
  }

  async function load() {
    isLoaded = false;
    if (!entries.size) fill(bottom, loading("the cases"));
    element.setAttribute("aria-busy", "true");
    try {
      const page = await latest(fetchPage());
      clear();
      page.cases.forEach((row) => add(row, false));
      [total, isLoaded] = [page.total, true];
      list.parentNode.scrollTop = 0;
      drawEnds(page.cases);
    } catch (error) {
      clear();
      fill(top);
      fill(bottom, failed("the cases", error, load));
    }
    element.removeAttribute("aria-busy");
  }

  async function refresh() {
    if (element.hasAttribute("aria-busy")) return void setTimeout(refresh, 500);
    if (!isLoaded) return load();
    const [page, shown] = await latest(Promise.all([fetchPage(), entries.size ? get("/cases", { claim_id: [...entries.keys()] }) : { cases: [] }]));
    const [wasEmpty, current] = [!entries.size, new Map(shown.cases.map((row) => [row.claim_id, row]))];
    for (const row of rows()) update(current.get(row.claim_id) ?? { ...row, is_gone: true, state: null, root: { text: "This case is no longer here." } });
    for (const row of page.cases) if (!entries.has(row.claim_id) && entries.size < MOST_ROWS) add(row, !wasEmpty);
    total = page.total;
    drawEnds(page.cases);
  }

  function markOpen(claimId) {
    openId = claimId;
    for (const [id, { link }] of entries) link.ariaCurrent = id === openId ? "true" : null;
  }

  function show(claimId) {
    markOpen(claimId);
    entries.get(claimId)?.item.scrollIntoView({ block: "nearest" });
    if (shownAddress === queueAddress("/")) return;
    shownAddress = queueAddress("/");
    load();
  }

  function tick(claimIds, isTicked) {
    for (const id of claimIds) if (entries.has(id)) entries.get(id).box.checked = isTicked ?? !entries.get(id).box.checked;
    onTick();
  }

  return { element, show, load, refresh, rows, ticked, tick, focus: (claimId) => entries.get(claimId)?.link.focus() };
}
