// The report's table of cases, and the dialog that shows one through the console's case view.
import { THREAD_PAGE, eventList, eventView, threadView } from "../../worker/console/static/case_view.js";
import { badge, byId, confidence, counted, duration, epoch, facts, fill, make, moment, pager, redraw, sum, whole } from "../../worker/console/static/dom.js";
import { choices, choose, offsetWithin } from "./address.js";

const PAGE_ROWS = 50;
const KINDS = {
  alerted: { name: "Alerted", noun: "alerted event", has: ({ view }) => view.alerted },
  missed: { name: "Missed rumours", noun: "missed rumour", has: ({ view, label }) => label === true && !view.alerted },
  false_alarms: { name: "False alarms", noun: "false alarm", has: ({ view, label }) => label === false && view.alerted },
  quiet: { name: "Did not alert", noun: "event", has: ({ view }) => !view.alerted },
  all: { name: "All listed", noun: "event", has: () => true },
};

const folded = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f\u064b-\u0652\p{Cf}]/gu, "").toLowerCase();
const termsOf = (query) => [...folded(query).matchAll(/"([^"]+)"|([^\s"]+)/g)].map(([, phrase, word]) => phrase ?? word);
const labelBadge = ({ label }) => label !== null && badge(label ? "Labelled rumour" : "Labelled non-rumour", label ? "deny" : "support");
const waitOf = ({ view }) => view.at_alert && Math.max(epoch(view.at_alert.at) - epoch(view.started_at), 0);

function wordsOf(event) {
  const { view, claim, thread } = event;
  const quoted = [view.at_alert, view.now].flatMap((account) => account?.evidence.map(({ post }) => post) ?? []);
  return (event.words ??= folded([view.event_id, claim, view.known_claim?.claim, ...[view.root, ...quoted, ...thread.posts].map((post) => post.text)].join("\n")));
}

function groupByClaim(events) {
  const groups = new Map();
  for (const event of events) groups.get(event.claim ?? event)?.push(event) ?? groups.set(event.claim ?? event, [event]);
  return [...groups.values()].map((own) => {
    const [labels, { root }] = [new Set(own.map((each) => each.label).filter((each) => each !== null)), (own.find(({ view }) => view.root.text) ?? own[0]).view];
    const peaks = own.map(({ view }) => view.peak).filter((peak) => peak !== null);
    return {
      events: own,
      text: root.absent === "removed" ? "(the root was deleted)" : root.text || "(no text)",
      peak: peaks.length ? Math.max(...peaks) : null,
      size: own.length,
      posts: sum(own.map(({ view }) => view.posts)),
      reach: sum(own.map(({ view }) => view.reach)),
      start: epoch(own[0].view.started_at),
      wait: waitOf(own[0]),
      label: labels.size > 1 ? "mixed" : labels.has(true) ? "rumour" : labels.has(false) ? "non-rumour" : "",
    };
  });
}

function showDialog(events) {
  const dialog = byId("case");
  const event = events.find(({ view }) => view.event_id === choices().event);
  if (!event) return dialog.close();
  const { view, claim, thread } = event;
  const own = events.filter((each) => each === event || (claim && each.claim === claim));
  const rows = own.map((each) => ({ ...each.view, label: each.label }));
  const offset = offsetWithin(choices().posts, thread.posts.length);
  const page = { ...thread, offset, posts: thread.posts.slice(offset, offset + THREAD_PAGE) };
  fill(byId("tags"), facts(labelBadge(event), make("bdi", {}, `Event ${view.event_id}`), claim && `Claim ${claim}`));
  const scrolled = dialog.querySelector(".events")?.scrollTop ?? 0;
  redraw(byId("detail"), eventList(rows, rows.length, view.event_id, (id) => choose({ event: id, posts: null }), labelBadge),
    eventView(view), threadView(view, page, (posts) => choose({ posts })));
  if (dialog.open) return dialog.querySelector(".events")?.scrollTo(0, scrolled);
  dialog.showModal();
  dialog.scrollTop = 0;
}

/** Says how much of a kind the page leaves out, if anything. */
function omissions(report, kind, listed) {
  const [total, { noun }] = [report.kinds[kind], KINDS[kind]];
  return [listed < total && ` The page lists ${whole(listed)} of the ${counted(total, noun)}: ${
    { missed: "those that have a root, and the most confident first", quiet: "missed rumours and the nearest misses", all: "alerts, missed rumours and the nearest misses" }[kind] ?? "the most confident"}.`,
  choices().q && report.most_replies !== null && ` It holds at most ${counted(report.most_replies, "reply", "replies")} of each event, and searches only those.`];
}

/** Returns the function that makes the table and the dialog agree with the address. */
export function showCases(report) {
  const events = report.events.sort((a, b) => epoch(a.view.started_at) - epoch(b.view.started_at));
  const hasLabels = report.curve.rumours + report.curve.others > 0;
  const columns = [
    ["text", "First post", (text) => make("button", { class: "line", dir: "auto" }, text)],
    ["peak", "Peak", confidence], ["size", "Events", whole], ["posts", "Posts", whole], ["reach", "Reach", whole],
    ["start", "Began (UTC)", moment], ["wait", "Alert after", duration], ...(hasLabels ? [["label", "Label", String]] : []),
  ];
  const kinds = Object.keys(KINDS).filter((kind) => hasLabels || !["missed", "false_alarms"].includes(kind));
  const sortKey = () => (columns.some(([key]) => key === choices().sort) ? choices().sort : "peak");
  let drawnFor = null;

  function drawTable() {
    const { q = "", show, up, offset: wanted } = choices();
    const kind = kinds.includes(show) ? show : report.raised ? "alerted" : "quiet";
    const [ofKind, terms, key, direction] = [events.filter(KINDS[kind].has), termsOf(q), sortKey(), up ? 1 : -1];
    const found = groupByClaim(ofKind).filter((each) => terms.every((term) => each.events.some((event) => wordsOf(event).includes(term))));
    found.sort((a, b) => (a[key] === null) - (b[key] === null) || direction * ((a[key] > b[key]) - (a[key] < b[key])));
    const offset = offsetWithin(wanted, found.length);
    const open = (each) => choose({ event: (each.events.find((event) => terms.every((term) => wordsOf(event).includes(term))) ?? each.events[0]).view.event_id });
    fill(byId("rows"), found.slice(offset, offset + PAGE_ROWS).map((each) =>
      make("tr", { onclick: () => open(each) }, columns.map(([name, , format]) => make("td", {}, format(each[name]))))));
    const matching = `${counted(sum(found.map((each) => each.size)), "event")} in ${counted(found.length, "case")}.`;
    fill(byId("count"), found.length ? matching : "No case matches.", omissions(report, kind, ofKind.length));
    redraw(byId("pager"), pager(offset, PAGE_ROWS, found.length, (to) => choose({ offset: to })));
    [...byId("heads").children].forEach((head, n) => (head.ariaSort = columns[n][0] !== key ? null : up ? "ascending" : "descending"));
    if (byId("search").value !== q) byId("search").value = q;
    byId("show").value = kind;
  }

  const sortBy = (key) => choose({ sort: key, up: key === sortKey() && !choices().up && "1", offset: null });
  fill(byId("heads"), columns.map(([key, name]) => make("th", { scope: "col" }, make("button", { onclick: () => sortBy(key) }, name))));
  fill(byId("show"), kinds.map((kind) => make("option", { value: kind }, KINDS[kind].name, kind !== "all" && ` (${whole(report.kinds[kind])})`)));
  byId("show").onchange = () => choose({ show: byId("show").value, offset: null });
  // A new search gets one entry in the browser's history, however many letters it has.
  byId("search").oninput = ({ target }) => choose({ q: target.value, offset: null }, { replace: Boolean(choices().q && target.value) });
  byId("case").onclose = () => !byId("case").open && choices().event && choose({ event: null, posts: null });
  return () => {
    const { q, show, sort, up, offset } = choices();
    // The rows stay while a case is open, so that the focus can return to its row.
    if (drawnFor !== (drawnFor = JSON.stringify([q, show, sort, up, offset]))) drawTable();
    showDialog(events);
  };
}
