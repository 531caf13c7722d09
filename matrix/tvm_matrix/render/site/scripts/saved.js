// For each form of saved file, a table of the build that wrote it by the build that read it.

function savedCell(key, isOwn) {
  const place = key && findCell(key);
  if (!key) return el("td", { "aria-label": "not tried" });
  // The page has no column for a frontend that a release lacks.
  if (place === null) return el("td", { title: "This release lacks the frontend." }, "n/a");
  const cell = outcomeCell(place);
  cell.classList.add("cell");
  return el("td", { class: isOwn && "own" }, cell);
}

function savedTable({ title, readers, rows }) {
  const named = (id, text) => [text, BUILDS.has(id) && buildTags(BUILDS.get(id))];
  const line = ({ writer, label, cells }) =>
    el(
      "tr",
      {},
      el("th", { scope: "row" }, named(writer, label)),
      cells.map((key, at) => savedCell(key, readers[at - 1] === writer)),
    );
  return el(
    "section",
    { class: "card" },
    el("h3", {}, title),
    el(
      "table",
      { class: "saved" },
      el(
        "tr",
        {},
        el("th", { rowspan: 2 }, "Writer"),
        el("th", { rowspan: 2 }, "Writes"),
        readers.length > 0 && el("th", { colspan: readers.length }, "Read by"),
      ),
      el(
        "tr",
        {},
        readers.map((id) => el("th", { scope: "col" }, named(id, id))),
      ),
      rows.map(line),
    ),
  );
}

async function savedView() {
  const tables = await dataOf("saved");
  if (!tables.length) {
    const about =
      "These results lack the suite that writes files on one build and reads them on another. This runs it:";
    return howToGet("Saved files", about, "tvm-matrix run --suite saved");
  }
  const keys = tables.flatMap(({ rows }) => rows.flatMap(({ cells }) => cells)).filter(Boolean);
  await loadCases(keys.map(caseIdOf));
  const shown = keys.map(findCell);
  const outcomes = DATA.outcomes.filter((outcome) =>
    shown.some((place) => place !== null && outcomeAt(place) === outcome),
  );
  return [
    heading(
      "Saved files",
      "Does a file that one build wrote still work on another? It passes only if it gives the right outputs there.",
    ),
    el(
      "ul",
      { class: "legend" },
      outcomes.map((outcome) => el("li", { title: outcome.meaning }, sign(outcome), ` ${outcome.name}`)),
    ),
    el("div", { class: "cards" }, tables.map(savedTable)),
  ];
}
