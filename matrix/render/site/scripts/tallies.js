// The views whose cells count cases: by operator, and by cause of failure.

function tally(items, column) {
  const counts = { passes: 0, verdicts: 0, caveats: 0, other: undefined };
  for (const item of items) {
    const place = placeOf(item, column);
    const outcome = outcomeAt(place);
    if (outcome?.verdict) counts.verdicts++;
    else if (outcome && (!counts.other || counts.other.name === "n/a")) counts.other = outcome;
    if (outcome?.name === "pass") counts.passes++;
    if (hasMark(place, CAVEAT)) counts.caveats++;
  }
  return counts;
}

function shareOf({ passes, verdicts, other }) {
  if (!verdicts || other?.name === "compiled") return null;
  return passes === verdicts ? "all" : passes ? "some" : "none";
}

function operatorCell(row, column) {
  const counts = tally(row.items, column);
  const { passes, verdicts, caveats, other } = counts;
  if (!verdicts && !other) return el("span", { "aria-label": "not part of this run" });
  const share = shareOf(counts);
  const failures = verdicts - passes;
  const said = [verdicts && `${passes} of ${verdicts} pass`, other && `${verdicts ? "others " : ""}${other.name}`];
  const label = `${columnName(column)}: ${said.filter(Boolean).join(", ")}`;
  const attributes = {
    href: linkTo({ ...row.change, frontend: column.frontend, target: column.target }),
    "aria-label": label,
    title: label,
    "data-share": share,
    "data-outcome": !share && other.name,
    "data-marks": caveats > 0 && CAVEAT.symbol,
  };
  if (!share) return el("a", attributes, other.symbol, failures > 0 && el("small", {}, `${failures} fail`));
  return el("a", attributes, { all: "✓", some: "◐", none: "✕" }[share], el("small", {}, `${passes}/${verdicts}`));
}

function operatorHead({ items, change }) {
  const suites = new Set(items.map((item) => SCOPES.get(item.scopes.at(-1))));
  return rowHead(linkTo(change), change.operator, `${countOf(items.length, "case")} in ${[...suites].join(" + ")}`);
}

function operatorsView() {
  const columns = shownColumns();
  const lanes = lanesOf(columns);
  // A row never pools editions or variants.
  const scopeOf = (item) => state.suite || item.scopes[0];
  const rowKey = (item) => `${soleOperator(item)} ${scopeOf(item)}`;
  const matching = new Set(shownCases(columns, null).filter(soleOperator).map(rowKey));
  // Filters choose rows. A row counts all its cases, or a filter would change its score.
  const counted = CASES.filter((item) => item.scopes.includes(scopeOf(item)) && soleOperator(item));
  const changes = (items) =>
    lanes.some((lane) => {
      const counts = lane.map((column) => tally(items, column)).filter(shareOf);
      return new Set(counts.map(({ passes, verdicts }) => passes / verdicts)).size > 1;
    });
  const rows = [...groupBy(counted, rowKey)]
    .filter(([key, items]) => matching.has(key) && (!state.changed || changes(items)))
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([, items]) => {
      const [operator, suite] = [soleOperator(items[0]), scopeOf(items[0])];
      return { items, change: { view: "matrix", operator, suite, q: "", outcome: "", changed: "" } };
    });
  return {
    about:
      "Which ONNX operator works where: passes over verdicts. Only valid cases with a single operator count, " +
      "because a larger model's failure cannot be laid on one of its operators.",
    columns,
    rows,
    noun: "row",
    corner: "ONNX operator",
    legend: "shares",
    marks: [CAVEAT],
    head: operatorHead,
    cell: operatorCell,
  };
}

function failureGroups(items, columns) {
  const groups = new Map();
  for (const item of items) {
    for (const column of columns) {
      const place = placeOf(item, column);
      const cause = causeAt(place);
      if (!cause || !hasWantedOutcome(place) || (state.cause && cause !== state.cause)) continue;
      if (!groups.has(cause)) groups.set(cause, { cause, items: new Set(), places: [] });
      groups.get(cause).items.add(item);
      groups.get(cause).places.push(place);
    }
  }
  return [...groups.values()].sort((a, b) => b.items.size - a.items.size || b.places.length - a.places.length);
}

function failureHead({ cause, items, places }) {
  const outcomes = [...new Set(places.map(outcomeAt))].map((outcome) => outcome.name).join(", ");
  const examples = [...items].slice(0, 4).map((item) => item.id.split("/").at(-1));
  const below = `${countOf(items.size, "case")} · ${outcomes} · ${examples.join(", ")}${items.size > 4 ? ", …" : ""}`;
  // Some messages, such as that of a crash, say nothing of what was running.
  const [operator, ...others] = new Set([...items].map((item) => item.operators.join(", ")));
  const message = messageAt(places[0]) || cause;
  const prefix = operator && operator.length < 30 && !others.length && !message.includes(operator);
  return rowHead(linkTo({ view: "matrix", cause }), prefix ? `${operator}: ${message}` : message, below);
}

function failureCell(group, column) {
  group.byColumn ??= groupBy(group.places, columnAt);
  const places = group.byColumn.get(column);
  if (!places) {
    // An empty cell must not suggest that the failure is gone where nothing ran.
    const { verdicts, other } = tally(group.items, column);
    const title = `${columnName(column)}: ${verdicts ? "not this failure" : (other?.name ?? "not part of this run")}`;
    return el("span", { title, "aria-label": title, "data-grade": "none" }, verdicts ? "none" : other?.symbol);
  }
  const label = `${columnName(column)}: ${countOf(places.length, "case")}`;
  const filtered = { view: "matrix", cause: group.cause, frontend: column.frontend, target: column.target };
  const attributes = {
    href: places.length === 1 ? cellLink(places[0]) : linkTo(filtered),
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
    about: "Failures with the same signature, the most widespread first. A cell counts the cases that fail that way.",
    columns,
    rows: failureGroups(shownCases(columns), columns),
    noun: "cause",
    corner: "Cause, by one of its messages",
    legend: "outcomes",
    marks: [CAVEAT],
    head: failureHead,
    cell: failureCell,
  };
}
