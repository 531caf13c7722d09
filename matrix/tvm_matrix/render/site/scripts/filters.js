// Chooses the columns and cases that the filters leave.

const inSuite = (item, suite) => item.suite === suite || item.scopes.includes(suite);

function isWanted(build) {
  if (state.builds === "upstream") return build.kind !== "third-party";
  if (state.builds === "ran") return build.status === "ready";
  return state.builds === "all" || !build.shadowed;
}

// A third party's build that cannot make code for a target says nothing of TVM there.
function isIdle(column) {
  const tells = (outcome) => outcome && outcome.name !== "not-run" && outcome.name !== "n/a";
  column.idle ??=
    !isUpstream(column) && !isHost(column) && !CASES.some((item) => tells(outcomeAt(placeOf(item, column))));
  return column.idle;
}

function shownColumns() {
  const items = state.suite ? CASES.filter((item) => inSuite(item, state.suite)) : [];
  const hasCells = (column) => !items.length || items.some((item) => outcomeAt(placeOf(item, column)));
  return COLUMNS.filter(
    (column) =>
      (!state.frontend || column.frontend === state.frontend) &&
      (!state.target || column.target === state.target) &&
      isWanted(column.build) &&
      (state.builds === "all" || state.target || !isIdle(column)) &&
      hasCells(column),
  );
}

// The column that a reader looks for first: upstream's newest build that ran, on the CPU where that is shown.
function newestOf(columns) {
  const rank = (column) => [isUpstream(column), column.build.status === "ready", isHost(column)].map(Number).join("");
  const age = (column) => DATA.builds.indexOf(column.build);
  return columns.toSorted((a, b) => rank(a) - rank(b) || age(a) - age(b)).at(-1);
}

const lanesOf = (columns) => [...groupBy(columns, (column) => column.lane).values()];
const eventsOf = (item, columns) => item.events.filter((event) => columns.includes(event.column));
const inSomeColumn = (item, columns, test) => columns.some((column) => test(placeOf(item, column)));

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

// `changedValue` says what "changed only" compares; null leaves that filter to the view.
function shownCases(columns, changedValue = comparableOutcome) {
  const lanes = lanesOf(columns);
  const wanted = (place) => hasWantedOutcome(place) && (!state.cause || causeAt(place) === state.cause);
  const deciding = columns.filter(({ build }) => !state.on || build.id === state.on);
  const isEvent = ({ kind, column }) => `${kind}:${column.build.id}` === state.event;
  const named = `,${state.cases},`;
  const tests = [
    state.suite && ((item) => inSuite(item, state.suite)),
    state.cases && ((item) => named.includes(`,${item.id},`)),
    state.operator && ((item) => item.operator === state.operator),
    state.event && ((item) => eventsOf(item, columns).some(isEvent)),
    (item) => inSomeColumn(item, deciding, (place) => outcomeAt(place) && wanted(place)),
    state.changed && changedValue && ((item) => varies(item, lanes, changedValue)),
  ].filter(Boolean);
  return searched(
    CASES.filter((item) => tests.every((test) => test(item))),
    columns,
  );
}

// How the cases ended in a column.
function tally(items, column) {
  const counts = { passes: 0, verdicts: 0, caveats: 0, other: undefined, outcomes: new Map() };
  const numbers = DATA.outcomes.map(() => 0);
  for (const item of items) {
    const place = placeOf(item, column);
    const outcome = outcomeAt(place);
    if (!outcome) continue;
    numbers[outcomeNumberAt(place)]++;
    if (outcome.verdict) counts.verdicts++;
    else if (!counts.other || counts.other.name === "n/a" || outcome.name === "compiled") counts.other = outcome;
    if (hasMark(place, CAVEAT)) counts.caveats++;
  }
  DATA.outcomes.forEach((outcome, at) => {
    if (numbers[at]) counts.outcomes.set(outcome, numbers[at]);
    if (outcome.name === "pass") counts.passes = numbers[at];
  });
  // Without a card only failures and refusals reach a verdict, so a rate would mislead.
  counts.hasRate = column.executes && counts.verdicts > 0 && counts.other?.name !== "compiled";
  return counts;
}
