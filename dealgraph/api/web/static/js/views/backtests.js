// How the models did on this workspace's own past.

import { ask } from "../api.js";
import { answerOf, card, grid, heading } from "../card.js";
import { calibration, intervals } from "../charts/accuracy.js";
import { h } from "../dom.js";
import { label } from "../format.js";
import { table } from "../table.js";

function result({ task, rows, headline, baseline, notes, calibration: curves }) {
  const answer = answerOf(rows, notes);
  const metrics = answer.columns.filter((key) => !/_(low|high)$/.test(key)).map((key) => ({ key, label: key }));
  const { models = [], ablations = [] } = Object.groupBy(rows, (row) => (row.model.startsWith("ranker_no_") ? "ablations" : "models"));
  const panels = (some, more) => h("div.panels", {}, headline.map((metric) => intervals(some, metric, baseline)), more);
  return card({ title: label(task), about: `Against the baseline, ${baseline}, with 95% intervals`, span: 12 }, answer, () => [
    panels(models, Object.entries(curves ?? {}).map((curve) => calibration(...curve))),
    ablations.length > 0 && h("details", {}, h("summary", {}, "What each source adds: the ranker without it"), panels([...ablations, ...models.filter((row) => row.model === "ranker")])),
    h("details", {}, h("summary", {}, "All metrics"), table(rows, metrics)),
  ]);
}

export default async function () {
  const answer = await ask("backtests");
  const cards = answer.rows.length ? answer.rows.map(result) : card({ title: "No results yet", span: 12 }, answer);
  return [heading("Backtests", "How each model would have done on your own data, as last tested"), grid(cards)];
}
