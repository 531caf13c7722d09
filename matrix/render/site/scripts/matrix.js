// The views with a row for each case: outcomes, and message grades.

const OUTCOME_MARKS = [REPORTED, DIFFERENT, CAVEAT, FLAKY, NOTE];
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
  events.sort((a, b) => isNews(b) - isNews(a));
  const chips = events.map(({ kind, column, text }) => {
    const where = column.target === "cpu" ? column.lane.split(" ")[0] : column.lane;
    return el("span", { class: `event ${kind}` }, `${where}: ${text}`);
  });
  const forkFails = (place) => outcomeAt(place)?.fails && columnAt(place).build.kind === "third-party";
  if (!chips.length && inSomeColumn(item, columns, forkFails)) {
    return el("span", { class: "event failing" }, "fails on a third-party build");
  }
  return chips;
}

function caseHead(item, columns) {
  const places = columns.map((column) => placeOf(item, column)).filter(outcomeAt);
  const telling =
    places.findLast((place) => outcomeAt(place).fails && columnAt(place).target === "cpu") ??
    places.findLast((place) => outcomeAt(place).fails) ??
    places.findLast((place) => outcomeAt(place).verdict) ??
    places[0];
  const head = rowHead(cellLink(telling), item.id, eventChips(item, columns), item.title);
  const cut = item.id.indexOf("/") + 1;
  fill(head.firstChild, el("span", { class: "folder" }, item.id.slice(0, cut)), item.id.slice(cut));
  return head;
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
  return outcomeCell(place, el("small", {}, el("b", {}, outcomeAt(place)?.name), " ", messageAt(place)));
}

function gradeCell(place) {
  const grade = gradeAt(place);
  if (grade === null) return resultCell(place, GRADE_MARKS, { "data-grade": "none" }, outcomeAt(place)?.symbol);
  return resultCell(place, GRADE_MARKS, { "data-grade": grade }, grade);
}

function matrixView() {
  const columns = shownColumns();
  // A few columns leave room for the messages.
  const wide = columns.length <= 3;
  return {
    columns,
    wide,
    rows: shownCases(columns),
    noun: "case",
    corner: "Case",
    legend: "outcomes",
    marks: OUTCOME_MARKS,
    head: (item) => caseHead(item, columns),
    cell: (item, column) => (wide ? wideCell : outcomeCell)(placeOf(item, column)),
  };
}

function messagesView() {
  const columns = shownColumns();
  const isGraded = (place) => gradeAt(place) !== null;
  return {
    about:
      "How much TVM's message helps when it fails or refuses a program, from 0 to 4. " +
      "Open a cell for the criteria, and to put two messages side by side.",
    columns,
    rows: shownCases(columns, gradeAt).filter((item) => inSomeColumn(item, columns, isGraded)),
    noun: "case",
    corner: "Case with a message",
    legend: "grades",
    marks: GRADE_MARKS,
    head: (item) => caseHead(item, columns),
    cell: (item, column) => gradeCell(placeOf(item, column)),
  };
}
