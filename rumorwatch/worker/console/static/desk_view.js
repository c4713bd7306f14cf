// The queue with a case beside it, and the keys that work on both.
import { act, annotate, handOver, merge, undoLast } from "./actions.js";
import { announceChange, call, go, post, query, session } from "./api.js";
import { actionButtons, casePane } from "./case_pane.js";
import { make, redraw, whole } from "./dom.js";
import { currentFilters, filterForm } from "./filters.js";
import { caseAddress, caseList, queueAddress } from "./queue.js";
import { ask, hint, keyButton, setTitle } from "./widgets.js";

const openId = () => (location.pathname.startsWith("/cases/") ? decodeURIComponent(location.pathname.slice("/cases/".length)) : null);

export function deskView() {
  /** The ticked cases or, with none, the open one once it is on the screen. */
  const targets = () => (list.ticked().length ? list.ticked() : [pane.row()].filter(Boolean));
  const onTargets = (run) => () => targets().length > 0 && run(targets());
  const everyId = () => list.rows().map((row) => row.claim_id);
  let isJudging = false;

  function step(by, isWanted = () => true) {
    const rows = list.rows();
    const at = rows.findIndex((row) => row.claim_id === openId());
    const next = (by > 0 ? rows.slice(at + 1) : rows.slice(0, Math.max(at, 0)).reverse()).find(isWanted);
    if (next) go(caseAddress(next.claim_id), { replace: openId() !== null });
  }

  async function judge(action, rows) {
    if (isJudging) return;
    isJudging = true;
    const isBulk = list.ticked().length > 0;
    const done = await (isBulk ? act(action, rows) : pane.withDraft((note) => act(action, rows, { note })));
    isJudging = false;
    list.tick(done.map((row) => row.claim_id), false);
    if (!isBulk && done[0]?.claim_id === openId() && done[0].state === "open") step(1, (row) => row.state === "open");
  }

  function closeCase() {
    const closed = openId();
    if (list.ticked().length) return list.tick(everyId(), false);
    go(queueAddress("/"));
    list.focus(closed);
  }

  const keys = {
    j: () => step(1),
    k: () => step(-1),
    c: onTargets((rows) => judge("confirm", rows)),
    d: onTargets((rows) => judge("dismiss", rows)),
    u: onTargets((rows) => act("undo", rows)),
    t: onTargets((rows) => act(rows.every((row) => row.assignee === session.reviewer) ? "release" : "take", rows)),
    h: onTargets(handOver),
    m: onTargets(merge),
    n: onTargets((rows) => (list.ticked().length ? annotate(rows) : pane.focusNote())),
    z: undoLast,
    x: () => list.tick([openId()]),
    a: () => list.tick(everyId(), list.ticked().length < everyId().length),
    r: () => list.load(),
    s: () => pane.splitEvent(),
    o: () => pane.openPost(),
    "]": () => pane.stepEvent(1),
    "[": () => pane.stepEvent(-1),
    "/": () => filters.search.select(),
    Escape: closeCase,
  };

  const [heading, bulk] = [make("div", { class: "bar" }), make("div", { class: "bulk bar", role: "group", "aria-label": "Selected cases", hidden: true })];
  const list = caseList(() => {
    const rows = list.ticked();
    bulk.hidden = !rows.length;
    element.classList.toggle("has-ticks", rows.length > 0);
    redraw(bulk, make("b", { class: "grow" }, `${whole(rows.length)} selected`), keyButton("All", "a", keys.a, { class: "quiet" }),
      keyButton("Clear", "Esc", closeCase, { class: "quiet", "aria-keyshortcuts": "Escape" }), make("div", { class: "bar" }, actionButtons(rows, keys)));
  });
  const [filters, pane] = [filterForm(), casePane(keys)];
  const element = make("div", { class: "desk" },
    make("section", { class: "queue", "aria-label": "Queue" }, heading, filters.form, list.element, bulk), pane.element);
  let visitedWatch = null;

  function removeWatch(watch) {
    ask("Remove this watch", hint("It goes for the whole team. Its cases stay."), "Remove", async () => {
      await call("DELETE", `/watches/${watch.id}`);
      announceChange();
      go("/");
    });
  }

  function drawHeading() {
    const watch = session.watches.find((each) => String(each.id) === query().watch);
    const title = watch?.name ?? (currentFilters().assignee === "me" ? "My cases" : "Queue");
    redraw(heading, make("h1", { class: "grow" }, make("bdi", {}, title)),
      watch && make("button", { class: "quiet", "data-focus": "remove", onclick: () => removeWatch(watch) }, "Remove the watch"));
    if (!openId()) setTitle(title);
    if (watch && (watch.new || watch.id !== visitedWatch)) post(`/watches/${watch.id}/visit`).then(announceChange, () => {});
    visitedWatch = watch?.id;
  }

  function show() {
    element.classList.toggle("has-case", openId() !== null);
    drawHeading();
    filters.show();
    list.show(openId());
    pane.show(openId());
  }

  function refresh() {
    drawHeading();
    filters.showChoices();
    list.refresh().catch(() => {}); // the banner says when the server is away
    pane.refresh();
  }

  return { element, keys, show, refresh };
}
