// Shows what the models make of a pasted text.
import { latestOnly, post } from "./api.js";
import { eventView, threadView } from "./case_view.js";
import { badge, fill, make } from "./dom.js";
import { blank, failed, field, hint, loading, setTitle, submitOnControlEnter } from "./widgets.js";

export function trialView() {
  const box = (rows, required) => make("textarea", { rows, required, dir: "auto", maxlength: 10000, onkeydown: submitOnControlEnter });
  const [text, replies, result] = [box(3, true), box(3, false), make("div", { "aria-live": "polite" })];
  const submit = (event) => {
    event.preventDefault();
    // After the #, the text is in the address and yet in no server's log.
    history.pushState(null, "", `#${new URLSearchParams({ text: text.value, replies: replies.value })}`);
    show();
  };
  const element = make("div", { class: "page narrow" }, make("h1", {}, "Try a text"),
    hint("See what the models make of a post. Nothing is stored, and no alert is sent."),
    make("form", { class: "card stack", onsubmit: submit }, field("The post", text), field("Replies, one a line (optional)", replies),
      make("div", {}, make("button", { class: "primary" }, "Score it"))),
    result);
  const latest = latestOnly();

  function draw({ event, thread, detail }) {
    if (!event) return fill(result, blank("This text was not scored", hint(detail)));
    fill(result, make("section", { class: "card" },
      make("h2", {}, event.alerted ? badge("It would alert", "deny") : badge("It would not alert", "support")),
      detail && make("p", { class: "notice" }, detail), eventView(event), thread.total > 1 && threadView(event, thread)));
  }

  function show() {
    setTitle("Try a text");
    const values = new URLSearchParams(location.hash.slice(1));
    [text.value, replies.value] = [values.get("text") ?? "", values.get("replies") ?? ""];
    if (!text.value) return void latest(Promise.resolve()).then(() => fill(result));
    fill(result, loading("the models' answer"));
    const lines = replies.value.split("\n").filter((line) => line.trim());
    latest(post("/score", { text: text.value, replies: lines })).then(draw, (error) => fill(result, failed("the models' answer", error, show)));
  }
  return { element, show };
}
