// A backtest: each model beside the baseline, and whether its probabilities came true.

import { h } from "../dom.js";
import { number, percent } from "../format.js";
import { dot, line, PERCENTS, plot, ticks } from "./plot.js";

export function intervals(rows, metric, baseline) {
  const isError = /(^|_)m[as]e$/.test(metric);
  const models = rows.filter((row) => row[metric] != null).sort((a, b) => (isError ? -1 : 1) * (b[metric] - a[metric]));
  const ends = (row) => [row[`${metric}_low`] ?? row[metric], row[`${metric}_high`] ?? row[metric]];
  const [low, high] = [Math.min(...models.flatMap(ends)), Math.max(...models.flatMap(ends))];
  const at = (value) => `${3 + (94 * (value - low)) / (high - low || 1)}%`;
  const reference = models.find((row) => row.model === baseline);
  const marks = models.map((row) => {
    const [from, to] = ends(row);
    const style = { "--from": at(from), "--to": at(to), "--at": at(row[metric]), "--reference": reference ? at(reference[metric]) : "-100vw" };
    const lane = h("div.lane", { style, title: `95% interval: ${number(from)} to ${number(to)}` }, h("i"), h("b"));
    return h("li", { class: row === reference ? "baseline" : null }, h("span", {}, row.model), lane, h("strong", {}, high < 10 ? row[metric].toFixed(3) : number(row[metric])));
  });
  return h("figure", {}, h("h3", {}, h("code", {}, metric), isError && h("small", {}, " lower is better")), h("ul.intervals", {}, marks));
}

export function calibration(model, deciles) {
  const points = deciles.filter((row) => row.cases).map((row) => [row.expected / row.cases, row.observed / row.cases]);
  const top = ticks(0, Math.max(...points.flat()), 4).at(-1);
  const axis = { values: [0, top], ...PERCENTS };
  const chart = plot({ title: `Calibration of ${model}`, x: axis, y: axis, height: 220 }, (x, y) => [
    line([[x(0), y(0)], [x(top), y(top)]], "ideal"),
    line(points.map(([said, seen]) => [x(said), y(seen)]), "buy"),
    points.map(([said, seen]) => dot(x(said), y(seen), "buy", `Forecast ${percent(said)}, observed ${percent(seen)}`)),
  ]);
  return h("div", {}, h("h3", {}, "Calibration of ", h("code", {}, model), h("small", {}, " observed against forecast")), chart);
}
