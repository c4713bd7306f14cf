// What a reviewer does to one case or several. Each function takes rows of the queue.
import { announceChange, get, latestOnly, post, session } from "./api.js";
import { counted, fill, make } from "./dom.js";
import { afterPause, ask, field, hint, keyButton, submitOnControlEnter, toast, toastError } from "./widgets.js";

const DONE = {
  take: "You took", assign: "Handed over", release: "Released", confirm: "Confirmed", dismiss: "Dismissed",
  undo: "Took back the verdict on", note: "Added a note to", split: "Asked workers to split an event from", merge: "Asked workers to merge",
};
const excerpt = (row) => make("bdi", {}, row.root.text.length > 50 ? `${[...row.root.text].slice(0, 50).join("")}…` : row.root.text || row.claim_id);

let lastJudged = [];

/** Says how it went, and returns the rows for which it was done. Throws if the server failed. */
async function send(action, rows, more = {}) {
  const cases = rows.map((row) => ({ claim_id: row.claim_id, seen: row.version }));
  const outcomes = await post("/cases/actions", { action, cases, ...more });
  announceChange();
  const done = rows.filter((_, n) => outcomes[n].result === "done");
  const trouble = outcomes.find((outcome) => outcome.result !== "done");
  const isVerdict = done.length > 0 && (action === "confirm" || action === "dismiss");
  if (isVerdict) lastJudged = done;
  const what = rows.length === 1 ? ["“", excerpt(rows[0]), "”"] : counted(done.length, "case");
  const text = [done.length > 0 && [DONE[action], " ", what, ". "],
    trouble && [rows.length > 1 && `Not done for ${counted(rows.length - done.length, "case")}. `, trouble.detail]];
  toast(text, { isProblem: Boolean(trouble), button: isVerdict && keyButton("Undo", "z", undoLast) });
  return done;
}

export function act(action, rows, more) {
  return send(action, rows, more).catch((error) => {
    toastError(error);
    return [];
  });
}

export function undoLast() {
  if (lastJudged.length) act("undo", lastJudged.splice(0));
}

const noteBox = (required) => make("textarea", { name: "note", rows: 3, dir: "auto", maxlength: 2000, required, onkeydown: submitOnControlEnter });

export function handOver(rows) {
  const names = make("datalist", { id: "reviewers" }, session.reviewers.map((value) => make("option", { value })));
  const content = [field("To", make("input", { name: "assignee", list: "reviewers", required: true, autocomplete: "off", maxlength: 100 })),
    names, field("Note (optional)", noteBox(false))];
  ask(`Hand over ${counted(rows.length, "case")}`, content, "Hand over", (values) => send("assign", rows, values));
}

export function annotate(rows) {
  ask(`Add a note to ${counted(rows.length, "case")}`, field("Note", noteBox(true)), "Add the note", (values) => send("note", rows, values));
}

export function split(row, eventId) {
  const content = hint("This event becomes a case of its own. The other events stay here.");
  ask("Split this event from the case", content, "Split", () => send("split", [row], { event_id: eventId }));
}

/** Several are merged into one of themselves. For one, the reviewer looks for the other. */
export function merge(rows) {
  const choices = make("div", { class: "choices", role: "radiogroup", "aria-label": "The case to merge into" });
  const offer = (others) => fill(choices, !others.length && hint("No other case matches."), others.map((row, n) =>
    make("label", { class: "bar" }, make("input", { type: "radio", name: "into", value: row.claim_id, checked: !n }),
      make("span", { class: "line", dir: "auto" }, row.root.text || row.claim_id))));
  const latest = latestOnly();
  const look = () => latest(get("/cases", { q: search.value, state: "all", limit: 8 })).then(
    ({ cases }) => offer(cases.filter((row) => row.claim_id !== rows[0].claim_id)), (error) => fill(choices, hint(error.message)));
  const search = make("input", { type: "search", dir: "auto", oninput: afterPause(look) });
  if (rows.length > 1) offer(rows);
  else look();
  const content = [rows.length === 1 && field("Find the other case by its words or id", search), choices,
    hint("The chosen case keeps its address and its verdict, and gains the events and the history.")];
  ask(`Merge ${rows.length > 1 ? counted(rows.length, "case") : "this case into another"}`, content, "Merge", ({ into }) => {
    if (!into) throw new Error("Choose the case to merge into.");
    return send("merge", rows.filter((row) => row.claim_id !== into), { into });
  });
}
