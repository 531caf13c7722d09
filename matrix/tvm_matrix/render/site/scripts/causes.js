// A row for each cause of failure. causes.py gives the titles.

function failureGroups(items, columns) {
  const groups = new Map();
  const newest = newestOf(columns);
  for (const item of items) {
    for (const column of columns) {
      const place = placeOf(item, column);
      const cause = causeAt(place);
      if (!cause || !hasWantedOutcome(place) || (state.cause && cause !== state.cause)) continue;
      if (!groups.has(cause)) groups.set(cause, { cause, items: new Set(), places: [], today: 0 });
      const group = groups.get(cause);
      group.items.add(item);
      group.places.push(place);
      if (column === newest) group.today++;
    }
  }
  const ordered = [...groups.values()].sort((a, b) => b.today - a.today || b.items.size - a.items.size);
  return byRank(ordered, ({ cause }, word) => nameRank(CAUSE_TITLES.get(cause)[0], word));
}

const causeTitle = (cause) => CAUSE_TITLES.get(cause)?.slice(0, 2).filter(Boolean).join(": ") ?? cause;

function failureHead({ cause, items }) {
  const [subject, text, simplest, trigger] = CAUSE_TITLES.get(cause);
  const simplestWords = simplest ? `, the simplest ${simplest}` : "";
  const size = el("span", { class: "folder" }, ` · ${countOf(items.size, "case")}${simplestWords}`);
  const example = [...items][0].id.split("/").at(-1);
  const told = `${trigger} ${text}`.trim();
  return rowHead(linkTo({ view: "matrix", cause }), [subject || text, size], subject ? told : `As in ${example}`);
}

function failureCell(group, column) {
  group.byColumn ??= groupBy(group.places, columnAt);
  const places = group.byColumn.get(column);
  if (!places) {
    // An empty cell must not suggest that the failure is gone where nothing ran.
    const { verdicts, other } = tally(group.items, column);
    const title = `${columnName(column)}: ${verdicts ? "not this failure" : (other?.name ?? "not part of this run")}`;
    return el("span", { title, "aria-label": title, "data-grade": "none" }, verdicts ? "0" : other?.symbol);
  }
  const label = `${columnName(column)}: ${countOf(places.length, "case")}`;
  const filtered = { view: "matrix", cause: group.cause, frontend: column.frontend, target: column.target };
  const attributes = {
    href: places.length === 1 ? cellLink(places[0]) : linkTo({ ...filtered, on: column.build.id }),
    "aria-label": label,
    title: label,
    "data-outcome": outcomeAt(places[0]).name,
    "data-marks": places.some((place) => hasMark(place, CAVEAT)) && CAVEAT.symbol,
  };
  return el("a", attributes, outcomeAt(places[0]).symbol, el("small", {}, places.length));
}

function failuresView() {
  const columns = shownColumns();
  return {
    about:
      "Failures with one cause, those that hit the newest build hardest first. A cell counts the cases that fail that way.",
    columns,
    rows: failureGroups(shownCases(columns), columns),
    noun: "cause",
    corner: "Cause",
    wordy: true,
    legend: "outcomes",
    marks: [CAVEAT],
    head: failureHead,
    cell: failureCell,
  };
}
