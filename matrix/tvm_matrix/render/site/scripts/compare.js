// Two cells side by side.

function criterionChange(before, after) {
  if (typeof before?.met !== "boolean" || typeof after?.met !== "boolean" || before.met === after.met) return null;
  return after.met ? "gained" : "lost";
}

function criteriaSection(cells) {
  const lines = Object.entries(CRITERIA).map(([name, title]) => {
    const pair = cells.map((cell) => cell.criteria.find((criterion) => criterion.name === name));
    const change = criterionChange(...pair);
    const said = change && chip(change === "gained" ? "fixed" : "broke", change);
    return el("tr", { "data-criterion": name }, el("th", {}, title, " ", said), pair.map(finding));
  });
  const names = cells.map(({ column }) => el("th", { scope: "col" }, columnName(column)));
  return section(
    "Criteria gained and lost, from the first to the second",
    el("table", { class: "criteria" }, el("tr", {}, el("th"), names), lines),
  );
}

function markedLog(cell, other) {
  const known = new Set(other.log?.flatMap((part) => part.normalised));
  const line = (text) => (known.has(text) || !known.size ? `${text}\n` : el("mark", {}, `${text}\n`));
  const parts = cell.log?.map(({ name, normalised }) => {
    const lines = el("pre", { tabindex: 0 });
    for (const text of normalised) lines.append(line(text));
    return [el("h4", {}, `${name} of ${buildName(cell.column.build)}`), lines];
  });
  return el("div", {}, parts?.length ? parts : quiet(parts ? "Nothing was printed." : "There is no log."));
}

function comparePanel(first, second) {
  const oneCase = first.item.id === second.item.id;
  const side = (cell) =>
    el(
      "div",
      {},
      !oneCase && el("h3", {}, cell.item.id),
      verdictLine(cell),
      el("p", { class: "essential" }, cell.message || cell.outcome.meaning),
      gradeLine(cell),
      warnings(cell),
      quiet(el("a", { href: linkTo({ cell: cellKey(cell.place) }) }, "Open this cell")),
    );
  return [
    el("h2", { id: "panel-title" }, oneCase ? first.item.id : "Two cells"),
    oneCase && quiet(first.item.title),
    el(
      "p",
      { class: "actions" },
      compareControl(first.place, state.versus),
      button("Swap sides", () => go({ cell: state.versus, versus: state.cell })),
      copyButton("Copy link", new URL(fragment({ cell: state.cell, versus: state.versus }), location.href).href),
    ),
    el("div", { class: "pair" }, side(first), side(second)),
    first.criteria.length + second.criteria.length > 0 && criteriaSection([first, second]),
    section(
      "Logs",
      quiet("Without folders, addresses, times and colours. Lines that the other side lacks are marked."),
      el("div", { class: "pair logs" }, markedLog(first, second), markedLog(second, first)),
    ),
  ];
}
