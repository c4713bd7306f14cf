"use strict";
// Users' text reaches the page only through append(), which never parses it.

const byId = (id) => document.getElementById(id);
const report = JSON.parse(byId("data").textContent);
const PAGE_ROWS = 50;

function make(tag, attributes = {}, ...children) {
  const isShape = ["svg", "line", "rect", "path", "circle", "text", "title"].includes(tag);
  const node = isShape ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

const whole = (number) => Math.round(number).toLocaleString("en");
const amount = (number) => (number >= 100 ? whole(number) : String(+number.toPrecision(2)));
const percent = (share) => (Number.isFinite(share) ? `${(100 * share).toFixed(1)}%` : "–");
const confidence = (share) => (share === null ? "–" : percent(Math.min(share, 0.999)));
const moment = (epoch) => new Date(epoch * 1000).toISOString().slice(0, 16).replace("T", " ");
const sum = (numbers) => numbers.reduce((total, each) => total + each, 0);

function duration(seconds) {
  if (seconds === null) return "–";
  const [size, unit] = [[86400, "d"], [3600, "h"], [60, "min"]].find(([each]) => seconds >= each) ?? [1, "s"];
  return `${+(seconds / size).toFixed(seconds / size < 10 ? 1 : 0)} ${unit}`;
}

const figures = (pairs) => pairs.map(([name, value]) => make("div", {}, make("dt", {}, name), make("dd", {}, value)));

// Charts take positions from 0 to 1 on both axes.
function chart(label, xTicks, yTicks, rightTicks = [], height = 200) {
  const svg = make("svg", { viewBox: `0 0 580 ${height}`, role: "img", "aria-label": label });
  const x = (at) => 46 + 494 * at;
  const y = (at) => height - 22 - (height - 42) * at;
  const write = (left, top, anchor, text, kind = "") =>
    svg.append(make("text", { x: left, y: top, "text-anchor": anchor, class: kind }, text));
  const rule = (kind, x1, y1, x2, y2) => svg.appendChild(make("line", { class: kind, x1: x(x1), y1: y(y1), x2: x(x2), y2: y(y2) }));
  for (const [at, text] of yTicks) {
    rule("grid", 0, at, 1, at);
    write(x(0) - 6, y(at) + 4, "end", text);
  }
  for (const [at, text] of rightTicks) write(x(1) + 6, y(at) + 4, "start", text);
  for (const [at, text] of xTicks) write(x(at), y(0) + 16, "middle", text);
  const plot = (kind, points) =>
    svg.append(make("path", { class: `series ${kind}`, d: points.map(([a, b], n) => `${n ? "L" : "M"}${x(a)},${y(b)}`).join("") }));
  return { svg, x, y, write, rule, plot };
}
const PERCENT_TICKS = [0, 0.5, 1].map((at) => [at, `${100 * at}%`]);

function showOverview() {
  byId("name").append(report.name);
  const fates = report.fates.map(([fate, events]) => `${whole(events)} ${fate}`);
  byId("scope").append(`${report.scope}: ${fates.join("; ")}.`);
  byId("caveat").append(report.caveat);
  const totals = [["Events alerted", whole(report.raised)], ["Cases", whole(report.cases)]];
  if (report.days) totals.push(["Cases a day", amount(report.cases / report.days)]);
  byId("totals").append(...figures(totals));

  const { start, hours, counts } = report.bars;
  const top = 2 * Math.ceil(Math.max(1, ...counts) / 2);
  const name = (n) => moment(start + n * hours * 3600).slice(hours < 24 ? 5 : 0, hours < 24 ? 16 : 10);
  const named = new Set([0, 1, 2, 3].map((n) => Math.round((n * (counts.length - 1)) / 3)));
  const xTicks = [...named].map((n) => [(n + 0.5) / counts.length, name(n)]);
  const { svg, x, y } = chart("Alerts over time", xTicks, [0, 0.5, 1].map((at) => [at, whole(at * top)]));
  const width = (x(1) - x(0)) / counts.length;
  counts.forEach((count, n) => {
    const box = { x: x(n / counts.length) + width * 0.1, width: width * 0.8, y: y(count / top), height: y(0) - y(count / top) };
    svg.append(make("rect", { class: "column", ...box }, make("title", {}, `${name(n)}: ${whole(count)}`)));
  });
  byId("bars").append(svg);
  byId("bars-note").append(`Events first alerted in each ${duration(hours * 3600)}, in UTC. A case is all events of one claim.`);
}

function showTradeOff() {
  const { thresholds, alerts, hits, falseAlarms, rumours, others, seconds } = report.curve;
  const last = thresholds.length - 1;
  const unit = report.days ? "Alerts a day" : "Alerts";
  const rate = alerts.map((count) => count / (report.days ?? 1));
  const precision = hits.map((count, n) => (others ? count / (count + falseAlarms[n]) : NaN));
  const recall = hits.map((count) => count / rumours);
  const nearest = (value) => thresholds.findIndex((each, n) => each >= value || n === last);

  const low = Math.floor(Math.log10(1 / (report.days ?? 1)));
  const high = Math.max(Math.ceil(Math.log10(rate[0] || 1)), low + 1);
  const height = (value) => (Math.log10(value) - low) / (high - low);
  const yTicks = Array.from({ length: high - low + 1 }, (_, n) => [n / (high - low), amount(10 ** (low + n))]);
  const xTicks = [0.1, 0.5, 0.9, 0.99, 0.999].map((value) => [nearest(value) / last, String(value)]);
  const { svg, x, y, write, rule, plot } = chart("Alerts by threshold", xTicks, yTicks, rumours ? PERCENT_TICKS : []);
  const series = [["alerts", unit, rate.map(height)]];
  if (rumours && others) series.push(["precision", "Precision", precision]);
  if (rumours) series.push(["recall", "Recall", recall]);
  series.forEach(([kind, name, heights], n) => {
    plot(kind, heights.map((value, at) => [at / last, value]).filter(([, value]) => Number.isFinite(value)));
    write(x(0) + 90 * n, y(1) - 9, "start", name, kind);
  });
  byId("curve").append(svg);

  let marker;
  const slider = byId("threshold");
  slider.max = last;
  slider.value = nearest(Object.values(report.models)[0] ?? 0.9);
  slider.oninput = () => {
    const at = +slider.value;
    marker?.remove();
    marker = rule("marker", at / last, 0, at / last, 1);
    const shown = [["Threshold", String(thresholds[at])], [unit, amount(rate[at])]];
    if (rumours && others) shown.push(["Precision", percent(precision[at])]);
    if (rumours) shown.push(["Recall", percent(recall[at])], ["Time to alert", duration(seconds[at])]);
    if (others) shown.push(["False alarms", percent(falseAlarms[at] / others)]);
    byId("readout").replaceChildren(...figures(shown));
  };
  slider.oninput();
  const used = Object.entries(report.models).map(([model, value]) => `${value} for ${model}`).join(", ");
  const labelled = `Among ${whole(rumours)} labelled rumours and ${whole(others)} non-rumours; the time is a median.`;
  byId("curve-note").append(
    rumours + others ? labelled : "With labels, this also shows precision, recall and time to alert.",
    used ? ` This run used ${used}. Give your choice to --threshold.` : "",
  );
}

function postList(title, rows) {
  const line = ([lead, role, text]) =>
    make("div", { class: `post ${role}` }, make("span", { class: "muted" }, lead), make("b", {}, role), make("bdi", {}, text || "(no text)"));
  return rows.length ? [make("h3", {}, title), ...rows.map(line)] : [];
}

function timeline(event) {
  const end = Math.max(event.timeline.at(-1)[0], 600);
  const place = (seconds) => Math.log1p(seconds / 60) / Math.log1p(end / 60);
  const marks = [0, 60, 600, 3600, 21600, 86400, 604800, 2592000, 31536000].filter((each) => each <= end);
  const xTicks = marks.map((each) => [place(each), duration(each)]);
  const { svg, x, y, rule, plot } = chart("Confidence since the root", xTicks, PERCENT_TICKS, [], 150);
  rule("marker", 0, event.threshold, 1, event.threshold);
  plot("", event.timeline.flatMap(([at, value], n) => [[place(at), event.timeline[Math.max(n - 1, 0)][1]], [place(at), value]]));
  for (const [at, value] of event.timeline) svg.append(make("circle", { class: "dot", cx: x(place(at)), cy: y(value), r: 2 }));
  return [make("h3", {}, "Confidence since the root (dashed: the threshold)"), svg];
}

function showEvent(event) {
  const status = event.final === null ? "root deleted" : event.wait === null ? "no alert" : event.standing ? "standing" : "retracted";
  const stances = Object.entries(event.stances).map(([stance, count]) => `${whole(count)} ${stance}`).join(", ");
  const ids = [`Event ${event.id}`, event.claim && `claim ${event.claim}`, `${moment(event.start)} UTC`,
    event.reason === "copy" && "alerted as a copy of a confirmed claim"];
  byId("detail").replaceChildren(
    make("blockquote", { dir: "auto" }, event.text || "(no text)"),
    make("p", { class: "muted" }, ...ids.filter(Boolean).flatMap((part, n) => [n ? " · " : "", make("bdi", {}, part)])),
    make("dl", { class: "figures" }, ...figures([
      ["Alert", status], ["After", duration(event.wait)], ["Peak", confidence(event.peak)], ["Final", confidence(event.final)],
      ["Posts", whole(event.posts)], ["Authors", whole(event.authors)], ["Reach", whole(event.reach)],
    ])),
    ...(event.timeline.length ? timeline(event) : []),
    ...postList("Evidence: what each post adds to the log-odds", event.evidence.map(([share, isRoot, stance, text]) =>
      [`${share < 0 ? "" : "+"}${share.toFixed(2)}`, isRoot ? "root" : (stance ?? "reply"), text])),
    ...postList(`Replies: ${event.replies.length} shown${stances && ` of ${stances}`}`, event.replies.map(([at, stance, text]) =>
      [duration(at), stance ?? "reply", text])),
  );
}

function openCase({ events }) {
  const member = byId("member");
  member.replaceChildren(...events.map((event, n) => make("option", {}, `Event ${n + 1} of ${events.length}, ${moment(event.start)}`)));
  member.hidden = events.length === 1;
  member.onchange = () => showEvent(events[member.selectedIndex]);
  member.onchange();
  byId("case").showModal();
  byId("case").scrollTop = 0;
}

function groupCases() {
  const groups = new Map();
  for (const event of report.events.sort((a, b) => a.start - b.start)) {
    const key = event.claim ?? event;
    groups.get(key)?.push(event) ?? groups.set(key, [event]);
  }
  return [...groups.values()].map((events) => {
    const labels = new Set(events.map((each) => each.label).filter((each) => each !== null));
    return {
      events,
      text: events[0].text || "(no text)",
      words: events.map((each) => `${each.text} ${each.id} ${each.claim ?? ""}`).join(" ").toLowerCase(),
      size: events.length,
      start: events[0].start,
      wait: events[0].wait,
      peak: Math.max(...events.map((each) => each.peak)),
      posts: sum(events.map((each) => each.posts)),
      reach: sum(events.map((each) => each.reach)),
      label: labels.size > 1 ? "mixed" : labels.has(true) ? "rumour" : labels.has(false) ? "non-rumour" : "",
    };
  });
}

function showCases() {
  const cases = groupCases();
  const columns = [
    ["text", "First post", (text) => make("button", {}, make("bdi", {}, text.slice(0, 200)))],
    ["peak", "Peak", confidence], ["size", "Events", whole], ["posts", "Posts", whole], ["reach", "Reach", whole],
    ["start", "Began (UTC)", moment], ["wait", "Alert after", duration],
    ...(report.curve.rumours + report.curve.others ? [["label", "Label", String]] : []),
  ];
  let [sortKey, direction, page] = ["peak", -1, 0];

  function draw(newPage = 0) {
    const words = byId("search").value.toLowerCase();
    const value = (each) => each[sortKey] ?? Infinity;
    const listed = cases
      .filter((each) => (each.wait !== null || byId("near").checked) && each.words.includes(words))
      .sort((a, b) => direction * ((value(a) > value(b)) - (value(a) < value(b))));
    page = newPage;
    const shown = listed.slice(page * PAGE_ROWS, (page + 1) * PAGE_ROWS);
    byId("rows").replaceChildren(...shown.map((each) => {
      const row = make("tr", {}, ...columns.map(([key, , format]) => make("td", {}, format(each[key]))));
      row.onclick = () => openCase(each);
      return row;
    }));
    const alerted = report.events.filter((each) => each.wait !== null).length;
    const cut = alerted < report.raised ? `, from the ${whole(alerted)} most confident alerts` : "";
    const span = `${whole(page * PAGE_ROWS + 1)}–${whole(page * PAGE_ROWS + shown.length)}`;
    byId("count").textContent = listed.length ? `${span} of ${whole(listed.length)}${cut}` : "None";
    byId("previous").disabled = !page;
    byId("next").disabled = (page + 1) * PAGE_ROWS >= listed.length;
    [...byId("heads").children].forEach((head, n) =>
      head.setAttribute("aria-sort", columns[n][0] !== sortKey ? "none" : direction < 0 ? "descending" : "ascending"));
  }

  for (const [key, name] of columns) {
    byId("heads").appendChild(make("th", {}, make("button", {}, name))).onclick = () => {
      [sortKey, direction] = [key, key === sortKey ? -direction : -1];
      draw();
    };
  }
  byId("near").checked = !report.raised;
  byId("search").oninput = byId("near").onchange = () => draw();
  byId("previous").onclick = () => draw(page - 1);
  byId("next").onclick = () => draw(page + 1);
  draw();
}

showOverview();
showTradeOff();
showCases();
