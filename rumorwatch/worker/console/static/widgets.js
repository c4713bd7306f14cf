// Small parts that the console's views share: states, dialogs and messages.
import { badge, byId, duration, epoch, fill, make, moment } from "./dom.js";

const TOAST_MS = 8000;
export const REASONS = { score: "High score", known_claim: "Fact-checked", copy: "Copy of confirmed", confirmed: "Reviewer's verdict" };
export const STATES = { open: "Open", confirmed: "Confirmed", dismissed: "Dismissed", retracted: "Retracted" };

export const stateBadge = (state) => badge(STATES[state], state);
export const setTitle = (title) => (document.title = `${title} · rumorwatch`);
export const blank = (title, ...more) => make("div", { class: "blank" }, make("p", {}, make("b", {}, title)), more);
export const hint = (...text) => make("p", { class: "muted" }, text);
export const loading = (what) => make("div", { class: "blank loading" }, hint(`Loading ${what}…`));
export const field = (label, control) => make("label", { class: "field" }, make("span", {}, label), control);
export const options = (names) => Object.entries(names).map(([value, name]) => make("option", { value }, name));

export function failed(what, error, retry) {
  const again = ![404, 422].includes(error.status) && make("button", { onclick: retry }, "Try again");
  return make("div", { role: "alert" }, blank(`Could not load ${what}`, hint(error.message), again));
}

export function ago(time) {
  const seconds = Date.now() / 1000 - epoch(time);
  const text = Math.abs(seconds) < 60 ? "just now" : seconds > 0 && seconds < 30 * 86400 ? `${duration(seconds)} ago` : time.slice(0, 10);
  return make("time", { datetime: time, title: `${moment(epoch(time))} UTC` }, text);
}

export function keyButton(text, key, onclick, more = {}) {
  return make("button", { type: "button", "data-focus": key, "aria-keyshortcuts": key, onclick, ...more }, text, make("kbd", { "aria-hidden": "true" }, key));
}

let toastTimer;
/** A problem stays until it is closed. */
export function toast(text, { isProblem = false, button = null } = {}) {
  const close = () => fill(byId("toast"));
  fill(byId("toast"), make("div", { class: `bar ${isProblem ? "problem" : ""}` },
    make("span", { class: "grow" }, text), button, isProblem && make("button", { onclick: close }, "Close")));
  clearTimeout(toastTimer);
  if (!isProblem) toastTimer = setTimeout(close, TOAST_MS);
}
export const toastError = (error) => toast(error.message, { isProblem: true });

/** Shows a form in a dialog. `submit` gets its values; if that fails, the dialog stays and says why. */
export function ask(title, content, submitText, submit) {
  const problem = make("p", { role: "alert", class: "problem-text" });
  const send = async (event) => {
    event.preventDefault();
    try {
      await submit?.(Object.fromEntries(new FormData(event.target)));
      dialog.close();
    } catch (error) {
      fill(problem, error.message);
    }
  };
  const cancel = submit && make("button", { type: "button", onclick: () => dialog.close() }, "Cancel");
  const dialog = make("dialog", { "aria-label": title, onclose: () => dialog.remove() },
    make("form", { class: "stack", onsubmit: send }, make("h2", {}, title), content, problem,
      make("div", { class: "bar" }, make("button", { class: "primary" }, submitText), cancel)));
  document.body.append(dialog);
  dialog.showModal();
}

/** Ctrl+Enter, or Cmd+Enter, sends the form of a text area. */
export function submitOnControlEnter(event) {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.target.form.requestSubmit();
}

export function afterPause(run, pauseMs = 200) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(run, pauseMs);
  };
}
