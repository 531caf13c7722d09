// Chooses the columns and cases that the filters leave.

function shownColumns() {
  return COLUMNS.filter(
    ({ frontend, target, build }) =>
      (!state.frontend || frontend === state.frontend) &&
      (!state.target || target === state.target) &&
      (state.builds !== "upstream" || build.kind !== "third-party") &&
      (state.builds !== "ran" || build.status === "ready"),
  );
}

const lanesOf = (columns) => [...groupBy(columns, (column) => column.lane).values()];
const eventsOf = (item, columns) => item.events.filter((event) => columns.includes(event.column));
const inSomeColumn = (item, columns, test) => columns.some((column) => test(placeOf(item, column)));

// A failure of a larger model cannot be laid on any one of its operators.
function soleOperator(item) {
  const operators = item.operators.filter((name) => name !== "Constant");
  if (item.invalid || operators.length > 1) return undefined;
  return operators[0] ?? item.operators[0];
}

function hasWantedOutcome(place) {
  const outcome = outcomeAt(place);
  return !state.outcome || (state.outcome === "failure" ? outcome?.fails : outcome?.name === state.outcome);
}

// Whether some lane has two values. A cell whose value is null has no say.
function varies(item, lanes, valueAt) {
  return lanes.some((lane) => {
    let first = null;
    return lane.some((column) => {
      const value = valueAt(placeOf(item, column));
      first ??= value;
      return value !== null && value !== first;
    });
  });
}

function comparableOutcome(place) {
  const outcome = outcomeAt(place);
  // Having a GPU or not is no change in TVM.
  if (outcome?.name === "compiled" || outcome?.name === "pass") return "no failure";
  return outcome?.fails ? outcome.name : null;
}

let lowerMessages;

function searchTest(word, columns) {
  lowerMessages ??= DATA.messages.map((message) => message.toLowerCase());
  const inMessage = lowerMessages.map((message) => message.includes(word));
  return (item) => {
    item.text ??= [item.id, item.title, item.report, ...item.tags, ...item.operators].join("\n").toLowerCase();
    return item.text.includes(word) || inSomeColumn(item, columns, (at) => inMessage[DATA.cells.message[at]]);
  };
}

// `changedValue` says what "changed only" compares; null leaves that filter to the view.
function shownCases(columns, changedValue = comparableOutcome) {
  const lanes = lanesOf(columns);
  const wanted = (place) => hasWantedOutcome(place) && (!state.cause || causeAt(place) === state.cause);
  const isEvent = ({ kind, column }) => `${kind}:${column.build.id}` === state.event;
  const words = state.q.toLowerCase().split(/\s+/).filter(Boolean);
  const tests = [
    state.suite && ((item) => item.scopes.includes(state.suite)),
    state.operator && ((item) => soleOperator(item) === state.operator),
    state.event && ((item) => eventsOf(item, columns).some(isEvent)),
    (item) => inSomeColumn(item, columns, (place) => outcomeAt(place) && wanted(place)),
    state.changed && changedValue && ((item) => varies(item, lanes, changedValue)),
    ...words.map((word) => searchTest(word, columns)),
  ].filter(Boolean);
  return CASES.filter((item) => tests.every((test) => test(item)));
}
