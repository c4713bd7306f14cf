// Single-key shortcuts, and the dialog that lists them.
import { go } from "./api.js";
import { make } from "./dom.js";
import { ask } from "./widgets.js";

const PLACES = { 1: "/", 2: "/?assignee=me", 3: "/overview", 4: "/claims", 5: "/try" };
const HELP = [
  ["j k", "Next and previous case"], ["c", "Confirm"], ["d", "Dismiss"], ["u", "Undo the case's verdict"], ["z", "Undo your last verdict"],
  ["t", "Take or release"], ["h", "Hand over"], ["n", "Write a note; Ctrl+Enter adds it"], ["x", "Select the case"], ["a", "Select all"],
  ["m", "Merge"], ["] [", "Next and previous event"], ["s", "Split the event off"], ["o", "Open the post on its platform"],
  ["r", "Sort the queue again"], ["/", "Search"], ["Esc", "Leave a box, the selection or the case"], ["1 5", "Go to a view, from Queue to Try a text"],
];
const areOff = () => localStorage.getItem("keys") === "off";

export function showKeys() {
  const toggle = make("input", { type: "checkbox", checked: !areOff(), onchange: () => localStorage.setItem("keys", toggle.checked ? "on" : "off") });
  const line = ([keys, what]) => make("div", {}, make("dt", {}, keys.split(" ").map((key) => make("kbd", {}, key))), make("dd", {}, what));
  ask("Keys", [make("dl", { class: "keys" }, HELP.map(line)), make("label", {}, toggle, " Use these keys")], "Close");
}

/** `keysNow` gives those of the view that is shown. */
export function listenForKeys(keysNow) {
  addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || document.querySelector("dialog[open]")) return;
    if (event.target.matches("textarea, select, input:not([type=checkbox])")) return void (event.key === "Escape" && event.target.blur());
    // A key that is held down moves through the queue, but never judges a run of cases.
    if (areOff() || (event.repeat && !"jk".includes(event.key))) return;
    const run = event.key === "?" ? showKeys : event.key in PLACES ? () => go(PLACES[event.key]) : keysNow()?.[event.key];
    if (!run) return;
    event.preventDefault();
    run();
  });
}
