// The views with a row for each case: outcomes, and message grades.

const OUTCOME_MARKS = [REPORTED, DIFFERENT, CAVEAT, FLAKY, NOTE, NEEDED, ROUNDING, UNSPECIFIED, DISAGREES];
const GRADE_MARKS = [CAVEAT, FLAKY, BY_ONNX];

const sign = (outcome) => el("span", { class: "sign", "data-outcome": outcome.name }, outcome.symbol);

function cellLink(place) {
  const key = cellKey(place);
  const pinned = state.pin && state.pin !== key;
  return linkTo(pinned ? { pin: "", cell: state.pin, versus: key } : { cell: key });
}

// An event on CUDA is left out where the same happened on the CPU.
function eventChips(item, columns) {
  const same = ({ kind, column }) => `${kind} ${column.frontend} ${column.build.id}`;
  const events = [...groupBy(eventsOf(item, columns), same).values()].map(([first]) => first);
  const isNews = (event) => event.kind !== "failing";
  const age = (event) => DATA.builds.indexOf(event.column.build);
  events.sort((a, b) => isNews(b) - isNews(a) || age(b) - age(a));
  const chips = events.map(({ kind, column, text }) => chip(kind, `${column.short}: ${text}`));
  const forkFails = (place) => outcomeAt(place)?.fails && !isUpstream(columnAt(place));
  if (!chips.length && inSomeColumn(item, columns, forkFails)) {
    return chip("failing", "fails on a third-party build");
  }
  return chips;
}

function caseHead(item, columns) {
  const places = columns.map((column) => placeOf(item, column)).filter(outcomeAt);
  const telling =
    places.findLast((place) => outcomeAt(place).fails && isHost(columnAt(place))) ??
    places.findLast((place) => outcomeAt(place).fails) ??
    places.findLast((place) => outcomeAt(place).verdict) ??
    places[0];
  const cut = item.id.lastIndexOf("/") + 1;
  const name = [el("span", { class: "folder" }, item.id.slice(0, cut)), item.id.slice(cut)];
  return rowHead(cellLink(telling), name, eventChips(item, columns), item.title);
}

function resultCell(place, allMarks, attributes, ...content) {
  const outcome = outcomeAt(place);
  if (!outcome) return el("span", { "aria-label": "not part of this run" });
  const marks = allMarks.filter((mark) => hasMark(place, mark));
  const grade = gradeAt(place) !== null && `message grade ${gradeAt(place)}`;
  const said = [outcome.name, grade, ...marks.map((mark) => mark.name)].filter(Boolean).join(", ");
  const label = `${columnName(columnAt(place))}: ${said}`;
  const dimmed = !hasWantedOutcome(place) || (state.cause && causeAt(place) !== state.cause);
  const common = {
    href: cellLink(place),
    class: dimmed && "dimmed",
    "aria-label": label,
    title: `${label}\n${messageAt(place)}`.trim(),
    "data-marks": marks.map((mark) => mark.symbol).join(""),
  };
  return el("a", { ...common, ...attributes }, content);
}

function outcomeCell(place, ...more) {
  const outcome = outcomeAt(place);
  return resultCell(place, OUTCOME_MARKS, { "data-outcome": outcome?.name }, outcome?.symbol, more);
}

function wideCell(place) {
  const name = outcomeAt(place)?.name;
  const message = name === "wrong" ? messageAt(place).replace(/^Wrong /, "") : messageAt(place);
  return outcomeCell(place, el("small", {}, el("b", {}, name), " ", message));
}

function gradeCell(place) {
  const grade = gradeAt(place);
  if (grade === null) return resultCell(place, GRADE_MARKS, { "data-grade": "none" }, outcomeAt(place)?.symbol);
  return resultCell(place, GRADE_MARKS, { "data-grade": grade }, grade);
}

// A table that fits the screen keeps its order, and a search has its own.
const isWorthRanking = (count) => count > 20 && !searchWords().length;

// Orders one suite: what the newest build broke, what it fixed, what it still fails, then ever older changes.
function newsFirst(items, columns) {
  const newest = newestOf(columns);
  const ages = new Map(columns.map((column) => [column, DATA.builds.indexOf(column.build)]));
  const weight = ({ kind, column }) => ages.get(column) + (kind === "broke" && column.build === newest.build);
  const rank = (item) => {
    const outcome = outcomeAt(placeOf(item, newest));
    if (!outcome) return -2;
    const changes = item.events.filter(({ kind, column }) => kind !== "failing" && ages.has(column));
    return Math.max(outcome.fails ? ages.get(newest) - 0.5 : -1, ...changes.map(weight));
  };
  return [...groupBy(items, rank)].sort(([a], [b]) => b - a).flatMap(([, group]) => group);
}

function namesHint() {
  if (!/^(tvm|relax|relay|te|topi|tirx?|[TRI])\.[\w.]*$/.test(state.q.trim())) return null;
  return el("p", {}, link(linkTo({ view: "names" }), `Which releases have ${state.q.trim()}?`));
}

function matrixTable(columns, rows) {
  // A few columns leave room for the messages.
  const wide = columns.length <= 3;
  return {
    columns,
    wide,
    rows,
    charts: () => rateCharts(scopesOf(rows), columns),
    controls: operatorAnswer(columns) ?? namesHint(),
    noun: "case",
    corner: isWorthRanking(rows.length) ? "Case, news first" : "Case",
    legend: "outcomes",
    marks: OUTCOME_MARKS,
    head: (item) => caseHead(item, columns),
    cell: (item, column) => (wide ? wideCell : outcomeCell)(placeOf(item, column)),
  };
}

function filteredMatrix() {
  const columns = shownColumns();
  const items = shownCases(columns);
  const ranked = () => [...groupBy(items, (item) => item.suite).values()].flatMap((same) => newsFirst(same, columns));
  return matrixTable(columns, isWorthRanking(items.length) ? ranked() : items);
}

// With no filter, a suite is loaded when its rows come near the screen. Until then, each of them holds the suite itself.
function wholeMatrix() {
  const columns = shownColumns();
  const rowsOf = (suite) => {
    if (!isLoaded(suite)) return new Array(suite.listed).fill(suite);
    const listed = suite.cases.filter((item) => inSomeColumn(item, columns, outcomeAt));
    return newsFirst(listed, columns);
  };
  const table = matrixTable(columns, SUITES.flatMap(rowsOf));
  // Each suite that was asked for has what its rows say while they lack their cases.
  const asked = new Map();
  const problems = el("div");
  const ask = async (suite) => {
    asked.set(suite, "Loading…");
    try {
      await loadSuite(suite);
    } catch (error) {
      asked.set(suite, "This suite cannot be read.");
      problems.append(notice(`The suite ${suite.name} cannot be read. ${error.message}`));
    }
    grid.replaceRows(table.columns, SUITES.flatMap(rowsOf));
  };
  const waitingHead = (suite) => {
    if (!asked.has(suite)) ask(suite);
    return rowHead(linkTo({ suite: suite.name }), suite.name, asked.get(suite));
  };
  const isWaiting = (row) => SUITES[row.number] === row;
  return {
    ...table,
    charts: () => rateCharts(WHOLE_SCOPES, columns),
    controls: problems,
    head: (row) => (isWaiting(row) ? waitingHead(row) : table.head(row)),
    cell: (row, column) => (isWaiting(row) ? el("span", { "aria-label": "not loaded" }) : table.cell(row, column)),
  };
}

function matrixView() {
  const listed = SUITES.reduce((sum, suite) => sum + suite.listed, 0);
  const canWait = !isFiltered() && isWorthRanking(listed) && !SUITES.every(isLoaded);
  return canWait ? wholeMatrix() : withSuites(filteredMatrix)();
}

function messagesView() {
  const columns = shownColumns();
  const isGraded = (place) => gradeAt(place) !== null;
  const items = shownCases(columns, gradeAt).filter((item) => inSomeColumn(item, columns, isGraded));
  // The cases that the means are over come first.
  const apart = (item) => isWorthRanking(items.length) && item.suite !== DATA.gradedSuite;
  return {
    charts: () => gradeCharts(columns),
    columns,
    rows: [...items.filter((item) => !apart(item)), ...items.filter(apart)],
    noun: "case",
    corner: "Case with a message",
    legend: "grades",
    marks: GRADE_MARKS,
    head: (item) => caseHead(item, columns),
    cell: (item, column) => gradeCell(placeOf(item, column)),
  };
}
