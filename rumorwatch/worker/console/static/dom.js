// Building elements and writing figures. The backtest report shares this file.
// Users' text reaches the page only through append(), which never parses it.

const SHAPES = new Set(["svg", "line", "rect", "path", "circle", "text", "title"]);
const isShown = (child) => child !== null && child !== undefined && child !== false && child !== "";

/** An attribute named on... is a listener. Attributes and children that are null or false are left out. */
export function make(tag, attributes = {}, ...children) {
  const node = SHAPES.has(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== null && value !== undefined && value !== false) node.setAttribute(name, value === true ? "" : value);
  }
  return fill(node, ...children);
}

export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter(isShown));
  return node;
}

export const byId = (id) => document.getElementById(id);
export const sum = (numbers) => numbers.reduce((total, each) => total + each, 0);
export const whole = (number) => Math.round(number).toLocaleString("en");
export const compact = (number) => number.toLocaleString("en", { notation: "compact", maximumFractionDigits: 1 });
export const counted = (count, noun, plural = `${noun}s`) => `${whole(count)} ${count === 1 ? noun : plural}`;
export const percent = (share) => (Number.isFinite(share) ? `${(100 * share).toFixed(1)}%` : "–");
/** Never rounded up to certainty. */
export const confidence = (share) => (share === null || share === undefined ? "–" : percent(Math.min(share, 0.999)));
export const epoch = (time) => Date.parse(time) / 1000;
export const moment = (seconds) => new Date(seconds * 1000).toISOString().slice(0, 16).replace("T", " ");
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

export function duration(seconds) {
  if (seconds === null) return "–";
  const [size, unit] = [[86400, "d"], [3600, "h"], [60, "min"]].find(([each]) => seconds >= each) ?? [1, "s"];
  return `${+(seconds / size).toFixed(size > 60 && seconds / size < 10 ? 1 : 0)} ${unit}`;
}

export function languageName(tag) {
  try {
    return tag === "und" ? "Unknown language" : new Intl.DisplayNames("en", { type: "language" }).of(tag);
  } catch {
    return tag;
  }
}

export const figures = (pairs) =>
  make("dl", { class: "figures" }, pairs.filter(Boolean).map(([name, value]) => make("div", {}, make("dt", {}, name), make("dd", {}, value))));

export const badge = (text, kind = "") => make("span", { class: `badge ${kind}` }, text);
export const facts = (...parts) => make("span", { class: "facts" }, parts.filter(isShown).map((part) => make("span", {}, part)));

/** A link that came with a post or a fact-check. Only web addresses are followed. */
export function outLink(url, text) {
  return /^https?:\/\//i.test(url ?? "") && make("a", { href: url, title: url, target: "_blank", rel: "noopener noreferrer" }, text, " ↗");
}

export function table(caption, heads, rows) {
  return make("table", {},
    make("caption", { class: "hidden-label" }, caption),
    make("thead", {}, make("tr", {}, heads.map((head) => make("th", { scope: "col" }, head)))),
    make("tbody", {}, rows.map((cells) => make("tr", {}, cells.map((cell) => make("td", {}, cell))))));
}

/** "51–100 of 240", with buttons that call `go` with another offset. */
export function pager(offset, size, total, go) {
  const button = (text, to, disabled) => make("button", { type: "button", disabled, "data-focus": text, onclick: () => go(to) }, text);
  return (total > size || offset > 0) && make("div", { class: "bar pager" },
    make("span", { class: "muted" }, `${whole(Math.min(offset + 1, total))}–${whole(Math.min(offset + size, total))} of ${whole(total)}`),
    button("Previous", Math.max(offset - size, 0), !offset),
    button("Next", offset + size, offset + size >= total));
}

/** Redraws a part of the page, and gives the focus back to the control with the same `data-focus`. */
export function redraw(node, ...children) {
  const name = node.contains(document.activeElement) && document.activeElement.dataset.focus;
  fill(node, ...children);
  if (name) [...node.querySelectorAll("[data-focus]")].find((each) => each.dataset.focus === name)?.focus({ preventScroll: true });
}
