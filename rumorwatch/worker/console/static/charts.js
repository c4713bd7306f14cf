// Small SVG charts. They take positions from 0 to 1 on both axes. The backtest report shares this file.
import { confidence, duration, epoch, make, whole } from "./dom.js";

export const PERCENT_TICKS = [0, 0.5, 1].map((at) => [at, `${100 * at}%`]);
const LEVELS = [0.01, 0.1, 0.5, 0.9, 0.99, 0.999];

export function chart(label, xTicks, yTicks, { rightTicks = [], height = 200 } = {}) {
  const width = innerWidth < 600 ? 360 : 620; // so that its text is not shrunk on a phone
  const svg = make("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label, class: "chart" });
  const x = (at) => 44 + (width - (rightTicks.length ? 86 : 66)) * at;
  const y = (at) => height - 22 - (height - 44) * at;
  const draw = (tag, attributes, ...children) => svg.appendChild(make(tag, attributes, ...children));
  const write = (left, top, anchor, text, kind = "") => draw("text", { x: left, y: top, "text-anchor": anchor, class: kind }, text);
  const rule = (kind, x1, y1, x2, y2) => draw("line", { class: kind, x1: x(x1), y1: y(y1), x2: x(x2), y2: y(y2) });
  const plot = (kind, points) => draw("path", { class: kind, d: points.map(([a, b], n) => `${n ? "L" : "M"}${x(a)},${y(b)}`).join("") });
  for (const [at, text] of yTicks) {
    rule("grid", 0, at, 1, at);
    write(x(0) - 6, y(at) + 4, "end", text);
  }
  for (const [at, text] of rightTicks) write(x(1) + 6, y(at) + 4, "start", text);
  for (const [at, text] of xTicks) write(x(at), y(0) + 16, "middle", text);
  return { svg, x, y, draw, write, rule, plot };
}

/** `name` gives the label of the column at an index. */
export function columnChart(label, counts, name) {
  const top = 2 * Math.ceil(Math.max(1, ...counts) / 2);
  const named = new Set([0.1, 0.5, 0.9].map((at) => Math.round(at * (counts.length - 1))));
  const xTicks = [...named].map((n) => [(n + 0.5) / counts.length, name(n)]);
  const { svg, x, y, draw } = chart(label, xTicks, [0, 0.5, 1].map((at) => [at, whole(at * top)]));
  const step = (x(1) - x(0)) / counts.length;
  const width = Math.min(step * 0.8, 60);
  counts.forEach((count, n) => {
    const box = { x: x((n + 0.5) / counts.length) - width / 2, width, y: y(count / top), height: y(0) - y(count / top) };
    draw("rect", { class: "column", ...box }, make("title", {}, `${name(n)}: ${whole(count)}`));
  });
  return svg;
}

/** Confidence since the root. Time is stretched at the start, and confidence near 0 and 1, where they differ most. */
export function timelineChart({ timeline, threshold, at_alert: alert, started_at: start }) {
  const wait = alert && Math.max(epoch(alert.at) - epoch(start), 0);
  const end = Math.max(timeline.at(-1)[0], wait ?? 0, 600);
  const place = (seconds) => Math.log1p(seconds / 60) / Math.log1p(end / 60);
  const marks = [0, 120, 600, 3600, 21600, 86400, 604800, 2592000, 31536000].filter((each) => each <= end);
  const xTicks = marks.map((each) => [place(each), each ? duration(each) : "root"]);
  const values = [threshold, ...timeline.map(([, value]) => value)];
  const low = LEVELS.findLast((each) => each <= Math.min(0.5, ...values)) ?? LEVELS[0];
  const high = LEVELS.find((each) => each >= Math.max(0.9, ...values)) ?? LEVELS.at(-1);
  const logOdds = (value) => Math.log(value / (1 - value));
  const height = (value) => (logOdds(Math.min(Math.max(value, low), high)) - logOdds(low)) / (logOdds(high) - logOdds(low));
  const yTicks = LEVELS.filter((each) => each >= low && each <= high).map((each) => [height(each), `${+(100 * each).toFixed(1)}%`]);
  const label = `Confidence since the root, from ${confidence(timeline[0][1])} to ${confidence(timeline.at(-1)[1])}`;
  const { svg, x, y, draw, write, rule, plot } = chart(label, xTicks, yTicks, { height: 160 });

  const steps = timeline.flatMap(([at, value], n) => [[place(at), height(timeline[Math.max(n - 1, 0)][1])], [place(at), height(value)]]);
  steps.push([1, steps.at(-1)[1]]);
  plot("area", [[steps[0][0], 0], ...steps, [1, 0]]);
  rule("threshold", 0, height(threshold), 1, height(threshold));
  plot("series", steps);
  write(x(1) - 2, y(height(threshold)) + (height(threshold) > 0.2 ? 13 : -5), "end", `threshold ${confidence(threshold)}`);
  if (alert) {
    const at = place(wait);
    rule("marker", at, 0, at, 1.04);
    draw("circle", { class: "alert-dot", cx: x(at), cy: y(height(alert.confidence)), r: 4.5 });
    write(x(at), y(1) - 9, at > 0.6 ? "end" : "start", alert.posts <= 1 ? "Alert on the first post" : `Alert after ${duration(wait)}`, "alert-label");
  }
  return svg;
}
