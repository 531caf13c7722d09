// A row for each ONNX operator: how many of its tests pass, since when it works, and where it broke.

const testsOf = (operator) =>
  (OPERATORS.get(operator) ?? []).filter((item) => !state.suite || inSuite(item, state.suite));

function shareOf({ passes, verdicts, hasRate }) {
  if (!hasRate) return null;
  return passes === verdicts ? "all" : passes ? "some" : "none";
}

// As in a case's history, flaky cells, known faults of a build and unspecified values have no say.
function soundTally(items, column) {
  const isSound = (item) => ![CAVEAT, FLAKY, UNSPECIFIED].some((mark) => hasMark(placeOf(item, column), mark));
  return tally(items.filter(isSound), column);
}

const needsRemedy = (items, column) => items.some((item) => hasMark(placeOf(item, column), NEEDED));

// Goes back from the last verdict while every test passes. It never crosses a release that was not measured.
function supportChip(items, lane) {
  const counts = lane.map((column) => soundTally(items, column));
  const last = counts.findLastIndex(shareOf);
  if (last < 0) return null;
  const [{ passes, verdicts }, { short, build }] = [counts[last], lane[last]];
  const isCurrent = build === newestOf(COLUMNS).build;
  const on = isCurrent ? "" : ` on ${build.id}`;
  if (!passes) return chip("broke", `${short}: fails${on}`);
  if (passes < verdicts) return chip("partly", `${short}: ${passes} of ${verdicts} pass${on}`);
  let first = last;
  while (lane[first].follows && first && shareOf(counts[first - 1]) === "all") first--;
  // A failure before a pass that needed a retry may be from a run that made none.
  const failedBefore = lane[first].follows && first && shareOf(counts[first - 1]) && !needsRemedy(items, lane[first]);
  const isKnown = lane[first].isFirst || failedBefore;
  const start = lane[first].build.id;
  if (!isCurrent) return chip("fixed", `${short}: works ${first < last ? `from ${start} to` : "on"} ${build.id}`);
  return chip(
    "fixed",
    `${short}: works since ${start}${isKnown ? "" : " or earlier"}${needsRemedy(items, lane[last]) ? NEEDED.symbol : ""}`,
  );
}

// The last release in which a test that had passed began to fail.
function breakChip(items, lane) {
  const breaks = items.flatMap((item) =>
    eventsOf(item, lane)
      .filter((event) => event.kind === "broke")
      .map((event) => ({ item, ...event })),
  );
  const column = lane.findLast((one) => breaks.some((event) => event.column === one));
  if (!column) return null;
  const latest = breaks.filter((event) => event.column === column);
  const isMended = ({ item }) => eventsOf(item, lane).at(-1).kind !== "broke";
  const mended = latest.every(isMended);
  return chip(
    mended ? "" : "broke",
    `broke ${latest[0].where}${mended ? ", since fixed" : `: ${countOf(latest.length, "test")}`}`,
  );
}

// The tests that the newest build passes on the CPU, and fails on a device.
function deviceChips(items, columns) {
  const newest = newestOf(columns);
  const devices = columns.filter(
    (one) => isHost(newest) && !isHost(one) && one.build === newest.build && one.frontend === newest.frontend,
  );
  return devices
    .filter((one) => one.executes)
    .map((column) => {
      const at = (item, one) => outcomeAt(placeOf(item, one));
      const { length } = items.filter((item) => at(item, newest)?.name === "pass" && at(item, column)?.fails);
      return (
        length > 0 && chip("broke", `${countOf(length, "test")} failing only on ${DATA.targets[column.target].label}`)
      );
    });
}

// The newest frontend first, and other targets only where the CPU is not shown.
function operatorHistory(items, columns) {
  const upstream = columns.filter(isUpstream);
  const lanes = lanesOf(upstream.some(isHost) ? upstream.filter(isHost) : upstream).reverse();
  return lanes.map((lane, at) => [
    supportChip(items, lane),
    !at && deviceChips(items, upstream),
    breakChip(items, lane),
  ]);
}

// Above the matrix, for a search that names an operator.
function operatorAnswer(columns) {
  const name = DATA.operators.find(
    (one) => one === state.operator || one.toLowerCase() === state.q.trim().toLowerCase(),
  );
  if (!name) return null;
  const row = linkTo({ view: "operators", operator: "", q: name });
  return el("p", { class: "answer" }, link(row, el("b", {}, name)), operatorHistory(testsOf(name), columns));
}

// Whether a column looks worse than the one before it only because it ran more tests.
function hasNewFailingTests(items, column) {
  const before = COLUMNS.findLast(
    (other) => other.place < column.place && other.lane === column.lane && isUpstream(other),
  );
  if (!before || shareOf(tally(items, before)) !== "all") return false;
  const failing = items.filter((item) => outcomeAt(placeOf(item, column))?.fails);
  return failing.length > 0 && failing.every((item) => !outcomeAt(placeOf(item, before))?.verdict);
}

function operatorCell(row, column) {
  const counts = tally(row.items, column);
  const { passes, verdicts, caveats, other } = counts;
  if (!verdicts && !other) return el("span", { "aria-label": "not part of this run" });
  const share = shareOf(counts);
  const failures = verdicts - passes;
  const said = [
    share ? `${passes} of ${verdicts} pass` : failures && `${failures} fail`,
    other && `${verdicts ? "others " : ""}${other.name}`,
  ];
  const label = `${columnName(column)}: ${said.filter(Boolean).join(", ")}`;
  const attributes = {
    href: linkTo({ ...row.change, frontend: column.frontend, target: column.target }),
    "aria-label": label,
    title: label,
    "data-share": share ?? (failures > 0 && !other && "none"),
    "data-outcome": !share && other?.name,
    "data-marks": `${caveats ? CAVEAT.symbol : ""}${needsRemedy(row.items, column) ? NEEDED.symbol : ""}${failures && hasNewFailingTests(row.items, column) ? "+" : ""}`,
  };
  if (!share) return el("a", attributes, other?.symbol ?? "✕", failures > 0 && el("small", {}, `${failures} ✕`));
  const shown =
    share === "some"
      ? [passes, el("small", {}, `of ${verdicts}`)]
      : [share === "all" ? "✓" : "✕", el("small", {}, verdicts)];
  return styled(el("a", attributes, shown), { "--passing": `${(100 * passes) / verdicts}%` });
}

function operatorHead({ items, change }, columns) {
  const [first, ...others] = operatorHistory(items, columns).flat(2).filter(Boolean);
  const head = rowHead(
    linkTo(change),
    [el("span", {}, change.operator), first],
    others.length ? others : countOf(items.length, "test"),
  );
  head.classList.add("operator");
  return head;
}

function operatorsView() {
  const columns = shownColumns();
  const lanes = lanesOf(columns);
  // Filters choose rows. A row counts all its tests in the suite, or a filter would change its score.
  const names = [...new Set(shownCases(columns, null).map((item) => item.operator))].filter(Boolean).sort();
  const changes = ({ items }) => items.some((item) => varies(item, lanes, comparableOutcome));
  // Many messages say "Converting", and those are not what a search for "conv" means.
  const named = names.filter((name) => searchWords().every((word) => nameRank(name, word) < 3));
  const rows = byRank(named.length ? named : names, nameRank)
    .map((operator) => ({
      items: testsOf(operator),
      change: { view: "matrix", operator, q: "", outcome: "", changed: "" },
    }))
    .filter((row) => !state.changed || changes(row));
  return {
    about:
      "How many of each ONNX operator's tests pass. Only valid ONNX models with a single operator count, " +
      "and an operator works where all of them that ran pass.",
    columns,
    rows,
    noun: "operator",
    corner: "ONNX operator",
    legend: "shares",
    marks: [CAVEAT, NEEDED],
    head: (row) => operatorHead(row, columns),
    cell: operatorCell,
  };
}
