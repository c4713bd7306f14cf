// One case beside the queue: what can be done to it, its events, its history and its thread.
import { act, split } from "./actions.js";
import { changeQuery, get, go, latestOnly, query, session } from "./api.js";
import { THREAD_PAGE, eventList, eventView, section, threadView } from "./case_view.js";
import { badge, facts, fill, make, pager, redraw } from "./dom.js";
import { caseAddress, queueAddress } from "./queue.js";
import { ago, blank, failed, hint, keyButton, loading, setTitle, stateBadge, submitOnControlEnter } from "./widgets.js";

const EVENTS_PAGE = 100;
const MEANT = { confirmed: "confirm it", dismissed: "dismiss it", undone: "take back the verdict", assigned: "assign it", released: "release it" };

function deedWords({ action, reviewer, target, event_id: eventId }) {
  const what = eventId ? ["the event ", make("bdi", {}, eventId)] : "the case";
  return {
    confirmed: ["confirmed ", what], dismissed: ["dismissed ", what], undone: ["took back the verdict on ", what],
    assigned: target === reviewer ? "took the case" : ["handed the case to ", make("bdi", {}, target)],
    released: "released the case", note: "wrote a note", split: ["split off ", what], split_off: "split an event from the case",
    reopened: "reopened the case",
    merge: "merged two cases into this one", overtaken: `meant to ${MEANT[target]}, but a colleague acted first`,
  }[action] ?? action;
}

const deedLine = (deed) => [make("b", {}, make("bdi", {}, deed.reviewer ?? (deed.action === "reopened" ? "A worker" : "Someone"))), " ", deedWords(deed), " ", make("span", { class: "muted" }, ago(deed.at))];

/** The buttons for these rows. `keys` has what each key does. */
export function actionButtons(rows, keys) {
  const areMine = rows.every((row) => row.assignee === session.reviewer);
  const all = (state) => rows.every((row) => row.state === state);
  return [
    keyButton("Confirm", "c", keys.c, { class: "primary", hidden: all("confirmed"), title: "It is a rumour. Its copies will alert at once." }),
    keyButton("Dismiss", "d", keys.d, { hidden: all("dismissed"), title: "It is no rumour. It and its copies will stay quiet." }),
    rows.some((row) => row.state === "confirmed" || row.state === "dismissed") && keyButton("Undo", "u", keys.u),
    keyButton(areMine ? "Release" : "Take", "t", keys.t), keyButton("Hand over", "h", keys.h), keyButton("Note", "n", keys.n), keyButton("Merge", "m", keys.m),
  ];
}

export function casePane(keys) {
  const [head, eventsPart, eventPart, deeds, threadPart] = ["case-head", "", "", "", ""].map((name) => make("div", { class: name }));
  const draftKey = () => `note:${shownId}`;
  const noteBox = make("textarea", {
    rows: 2, dir: "auto", maxlength: 2000, "aria-label": "Note", placeholder: "Write a note. It goes with your verdict too.",
    onkeydown: submitOnControlEnter, oninput: () => sessionStorage.setItem(draftKey(), noteBox.value),
  });
  const addNote = (event) => {
    event.preventDefault();
    if (noteBox.value.trim()) withDraft((note) => act("note", [detail.case], { note }));
  };
  const body = make("div", { class: "case-body" }, eventsPart, eventPart,
    section("History", deeds, make("form", { class: "note", onsubmit: addNote }, noteBox, make("button", {}, "Add the note"))), threadPart);
  const element = make("section", { class: "pane", "aria-label": "Case", tabindex: 0 });
  const [latestCase, latestThread] = [latestOnly(), latestOnly()];
  const [drawn, loads] = [new Map(), {}];
  let [shownId, shownAddress, detail, event] = [undefined, null, null, null];

  /** Leaves a part alone while its data is the same, so that selected text and scrolling survive a refresh. */
  function draw(part, data, build) {
    const scrolled = part.querySelector(".events")?.scrollTop;
    if (drawn.get(part) !== (data = JSON.stringify(data))) redraw(part, build());
    drawn.set(part, data);
    part.querySelector(".events")?.scrollTo(0, scrolled ?? 0);
  }

  /** Gives `send` the unsent note, and clears it unless nothing was done. */
  async function withDraft(send) {
    const [key, note] = [draftKey(), noteBox.value];
    const done = await send(note);
    if (done.length) sessionStorage.removeItem(key);
    if (done.length && key === draftKey() && noteBox.value === note) noteBox.value = "";
    return done;
  }

  const back = () => make("a", { class: "back", href: queueAddress("/") }, "← Queue");

  function drawCase() {
    const { case: row, events, history } = detail;
    const minute = Math.floor(Date.now() / 60_000);
    setTitle(`Case ${row.claim_id.slice(0, 8)}`);
    draw(head, [row, history.at(-1), minute, queueAddress("/"), session.reviewer], () => [
      make("div", { class: "bar" }, back(), make("h2", { title: row.claim_id }, `Case ${row.claim_id.slice(0, 8)}`), stateBadge(row.state),
        row.assignee && badge(["With ", make("bdi", {}, row.assignee)], "open"), history.length > 0 && facts(deedLine(history.at(-1)))),
      make("div", { class: "bar" }, actionButtons([row], keys))]);
    const offset = Number(query().events ?? 0);
    draw(eventsPart, [events, event.event_id], () => row.events > 1 && [
      eventList(events, row.events, event.event_id, (id) => changeQuery({ event: id, posts: null }), (each) => each.state !== row.state && stateBadge(each.state)),
      pager(offset, EVENTS_PAGE, row.events, (to) => changeQuery({ events: to })),
      make("p", {}, keyButton("Split the chosen event off", "s", keys.s, { class: "quiet" }))]);
    draw(eventPart, event, () => eventView(event));
    draw(deeds, [history, minute], () => history.length
      ? make("ol", { class: "deeds" }, history.map((deed) => make("li", {}, deedLine(deed), deed.note && make("p", { class: "text", dir: "auto" }, deed.note))))
      : hint("Nobody has worked on this case yet."));
  }

  async function loadThread(path) {
    try {
      const page = await latestThread(get(`${path}/thread`, { event_id: event.event_id, offset: query().posts, limit: THREAD_PAGE }));
      draw(threadPart, [event.event_id, page], () => threadView(event, page, (offset) => {
        changeQuery({ posts: offset });
        threadPart.scrollIntoView();
      }));
    } catch (error) {
      draw(threadPart, error.message, () => failed("the thread", error, load));
    }
  }

  /** A refresh waits for the load before it. Were it to cut in, a slow case would never appear. */
  function load({ isQuiet = false } = {}) {
    if (isQuiet && loads.isBusy) return void (loads.isWanted = true);
    Object.assign(loads, { isBusy: true, isWanted: false });
    loadCase(isQuiet).finally(() => {
      loads.isBusy = false;
      if (loads.isWanted && shownId) load({ isQuiet: true });
    });
  }

  async function loadCase(isQuiet) {
    const path = `/cases/${encodeURIComponent(shownId)}`;
    // The chosen event may have been split off or erased.
    const fetchEvent = (id) => get(`${path}/event`, { event_id: id }).catch((error) => (id && error.status === 404 ? fetchEvent() : Promise.reject(error)));
    const before = event?.event_id;
    try {
      [detail, event] = await latestCase(Promise.all([get(path, { offset: query().events }), fetchEvent(query().event)]));
    } catch (error) {
      if (isQuiet && detail && error.status !== 404) return;
      detail = event = null;
      return void fill(element, make("div", { class: "case-head" }, back()), failed("this case", error, load));
    }
    if (detail.case.claim_id !== shownId) return go(caseAddress(detail.case.claim_id), { replace: true }); // it was merged
    drawCase();
    if (event.event_id !== before) draw(threadPart, null, () => loading("the thread"));
    if (!body.isConnected) fill(element, head, body).scrollTop = 0;
    await loadThread(path);
  }

  function show(claimId) {
    const address = JSON.stringify([claimId, query().event, query().events, query().posts]);
    if (address === shownAddress) return detail && drawCase();
    shownAddress = address;
    if (claimId !== shownId) {
      [shownId, detail, event] = [claimId, null, null];
      [latestCase, latestThread].forEach((latest) => latest(Promise.resolve()));
      noteBox.value = sessionStorage.getItem(draftKey()) ?? "";
      const howTo = hint("Press ", make("kbd", {}, "j"), " and ", make("kbd", {}, "k"), " to move through the queue, and ", make("kbd", {}, "?"), " for all the keys.");
      fill(element, claimId ? loading("the case") : blank("Choose a case", howTo));
    }
    if (claimId) load();
  }

  function stepEvent(step) {
    const next = detail?.events[detail.events.findIndex((each) => each.event_id === event.event_id) + step];
    if (next) changeQuery({ event: next.event_id, posts: null }, { replace: true });
  }

  return {
    element, show, withDraft, stepEvent,
    refresh: () => shownId && load({ isQuiet: true }),
    row: () => detail?.case,
    focusNote: () => noteBox.focus(),
    openPost: () => eventPart.querySelector(".root a")?.click(),
    splitEvent: () => detail?.case.events > 1 && split(detail.case, event.event_id),
  };
}
