// The report's top: alerts over time, and what each threshold would give.
import { PERCENT_TICKS, chart, columnChart } from "../../worker/console/static/charts.js";
import { byId, counted, duration, figures, fill, moment, percent, whole } from "../../worker/console/static/dom.js";
import { choices, choose } from "./address.js";

const amount = (number) => (number >= 100 ? whole(number) : String(+number.toPrecision(3)));

export function showTotals(report) {
  fill(byId("name"), report.name);
  fill(byId("scope"), `${report.scope}: ${report.fates.map(([fate, events]) => `${whole(events)} ${fate}`).join("; ")}.`);
  fill(byId("caveat"), report.caveat).hidden = !report.caveat;
  const [day, most] = report.busiest ?? [];
  fill(byId("totals"), figures([["Events alerted", whole(report.raised)], ["Cases", whole(report.cases)],
    report.days && ["Alerts a day", amount(report.raised / report.days)], day && [`Busiest day, ${day}`, whole(most)]]));
  const { start, hours, counts } = report.bars;
  const name = (n) => moment(start + n * hours * 3600).slice(hours < 24 ? 5 : 0, hours < 24 ? 16 : 10);
  fill(byId("bars"), columnChart("Alerts over time", counts, name));
  fill(byId("bars-note"), `Events first alerted in each ${duration(hours * 3600)}, in UTC. A case is all events of one claim.`,
    report.days && ` Alerts a day is the mean over all ${amount(report.days)} days.`);
}

function curveNote({ models, days, curve: { rumours, others } }) {
  const used = models.map(({ model, threshold, events }) => `${threshold} for ${model} (${counted(events, "event")})`).join(", ");
  return [
    rumours + others ? `Among ${whole(rumours)} labelled rumours and ${whole(others)} non-rumours; the time is a median.`
      : "With labels, this also shows precision, recall and time to alert.",
    days && " Here an event counts on the day that it began.",
    used && ` This run used ${used}, and the cases below are this run's. Give your choice to --threshold.`,
  ];
}

/** Returns the function that makes the slider and its figures agree with the address. */
export function showTradeOff(report) {
  const { thresholds, alerts, busiest, hits, falseAlarms, rumours, others, seconds } = report.curve;
  const last = thresholds.length - 1;
  const unit = report.days ? "Alerts a day" : "Alerts";
  const rate = alerts.map((count) => count / (report.days ?? 1));
  const precision = hits.map((count, n) => (others ? count / (count + falseAlarms[n]) : NaN));
  const recall = hits.map((count) => count / rumours);
  const nearest = (value) => thresholds.findIndex((each, n) => each >= value || n === last);

  const low = Math.floor(Math.log10(1 / (report.days ?? 1)));
  const high = Math.max(Math.ceil(Math.log10(rate[0] || 1)), low + 1);
  const yTicks = Array.from({ length: high - low + 1 }, (_, n) => [n / (high - low), amount(10 ** (low + n))]);
  const xTicks = [0.1, 0.5, 0.9, 0.99, 0.999].map((value) => [nearest(value) / last, String(value)]);
  const { svg, x, y, write, rule, plot } = chart("Alerts by threshold", xTicks, yTicks, { rightTicks: rumours ? PERCENT_TICKS : [] });
  const series = [["", unit, rate.map((value) => (Math.log10(value) - low) / (high - low))]];
  if (rumours && others) series.push(["precision", "Precision", precision]);
  if (rumours) series.push(["recall", "Recall", recall]);
  series.forEach(([kind, name, heights], n) => {
    plot(`series ${kind}`, heights.map((value, at) => [at / last, value]).filter(([, value]) => Number.isFinite(value)));
    write(x(0) + 90 * n, y(1) - 9, "start", name, `legend ${kind}`);
  });
  fill(byId("curve"), svg);
  fill(byId("curve-note"), curveNote(report));

  let marker;
  const slider = byId("threshold");
  function drawReadout() {
    const at = +slider.value;
    marker?.remove();
    marker = rule("marker", at / last, 0, at / last, 1);
    slider.ariaValueText = String(thresholds[at]);
    fill(byId("readout"), figures([["Threshold", String(thresholds[at])], [unit, amount(rate[at])],
      report.days && ["Busiest day", whole(busiest[at])], rumours && others && ["Precision", percent(precision[at])],
      rumours && ["Recall", percent(recall[at])], rumours && ["Time to alert", duration(seconds[at])],
      others && ["False alarms", percent(falseAlarms[at] / others)]]));
  }
  slider.max = last;
  slider.oninput = drawReadout;
  slider.onchange = () => choose({ threshold: thresholds[+slider.value] });
  return () => {
    slider.value = nearest(Number(choices().threshold) || (report.models[0]?.threshold ?? 0.9)); // the model that scored most
    drawReadout();
  };
}
