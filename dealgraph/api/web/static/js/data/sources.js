// These cards list what is loaded. The user can see rejected rows, undo a replacement, and forget a source.

import { answerOf } from "../api.js";
import { count, moment } from "../format.js";
import { html } from "../html.js";
import { rowsOf, useAnswer } from "../loading.js";
import { Card } from "../parts/card.js";
import { ConfirmButton, DialogButton } from "../parts/dialog.js";
import { IfWritable, WriteButton } from "../parts/fields.js";
import { Failure } from "../parts/layout.js";
import { actionColumn, dateColumn, table } from "../parts/table.js";
import { notify, write } from "../writes.js";

/** Return one section of the answer of `status`, as an answer of its own. */
export function statusSection(status, name, notes = []) {
  const { answer, error, loading } = status;
  return {
    answer:
      answer &&
      answerOf(
        answer.rows.filter((row) => row.section === name),
        notes,
      ),
    error,
    loading,
  };
}

function Rejects({ source }) {
  const columns = [
    "row",
    "outcome",
    { key: "reason", wide: true },
    { key: "content", show: (row) => html`<code class="raw">${row.content}</code>`, wide: true },
  ];
  return html`<${Card} title="Rejected rows" subject=${source} empty="Every row was loaded whole." asked=${useAnswer("rejects", { source })}>
    ${(rows) => table(rows, columns, { first: 50 })}
  <//>`;
}

export function RejectsButton({ source, label }) {
  return html`<${DialogButton} class="export" label=${label} title=${source}>${() => html`<${Rejects} source=${source} />`}<//>`;
}

function ForgetButton({ source, loaded }) {
  const warning = `Its ${count(loaded, "row")} and their earlier versions are removed, and the scores are computed again. Past runs that read it are deleted. To undo that, you need the file.`;
  return html`<${IfWritable}>
    <${ConfirmButton} class="export" label="Forget" aria-label="Forget ${source}" title="Forget ${source}?" warning=${warning} onConfirm=${() => write("forget", { source })} />
  <//>`;
}

function sourceTable(rows) {
  const rejected = {
    key: "rejected",
    show: (row) => html`<${RejectsButton} source=${row.source} label=${row.rejected.toLocaleString("en")} />`,
  };
  const joined = {
    key: "joined",
    label: "Also in another source",
    show: (row) => (row.joined ? `${Math.round(100 * row.joined)}%` : ""),
  };
  const forget = actionColumn((row) => html`<${ForgetButton} source=${row.source} loaded=${row.loaded} />`);
  const columns = [
    { key: "source", wide: true },
    "kind",
    "loaded",
    rejected,
    dateColumn("last", "Latest fact"),
    joined,
    forget,
  ];
  return table(rows, columns, { identify: (row) => row.source });
}

function versionTable(rows) {
  async function restore(values) {
    const {
      rows: [restored],
    } = await write("restore", values);
    if (restored)
      notify({ text: `${restored.source} now has ${count(restored.rows, "row")}, and had ${restored.rows_before}.` });
  }
  function actions(row) {
    const [, source, version] = row.version.match(/^(.*) \(version (\d+)\)$/s);
    return html`${row.removed > 0 && html`<${WriteButton} class="export" onClick=${() => restore({ source })}>Bring back lost rows<//>`}
      <${WriteButton} class="export" onClick=${() => restore({ source, version })}>Go back to this version<//>`;
  }
  const loaded = {
    key: "loaded_at",
    label: "Loaded",
    show: (row) => html`<time>${moment(`${row.loaded_at}Z`)}</time>`,
  };
  const columns = [
    { key: "version", wide: true },
    loaded,
    { key: "kept", label: "Still count" },
    "removed",
    actionColumn(actions),
  ];
  return table(rows, columns, { identify: (row) => row.version });
}

export function Sources() {
  const status = useAnswer("status");
  const versions = statusSection(status, "versions");
  const damage = rowsOf(statusSection(status, "damage")).map((row) => ({
    message: `${row.file} ${row.problem}. ${row.remedy}`,
  }));
  return html`${damage.map((error) => html`<${Failure} error=${error} />`)}
    <${Card} title="Sources" about=${rowsOf(status)[0]?.home} span=${12} empty="No file is loaded yet." asked=${statusSection(status, "sources")}>${sourceTable}<//>
    ${rowsOf(versions).length > 0 && html`<${Card} title="Earlier versions" about="Of files that were loaded again" span=${12} asked=${versions}>${versionTable}<//>`}`;
}
