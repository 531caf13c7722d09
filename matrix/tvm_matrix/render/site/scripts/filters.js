// Chooses the columns and cases that the filters leave.

const inSuite = (item, suite) => item.suite === suite || item.scopes.includes(suite);

function isWanted(build) {
  if (state.builds === "upstream") return build.kind !== "third-party";
  if (state.builds === "ran") return build.status === "ready";
  return state.builds === "all" || !build.shadowed;
}

const isFiltered = () => FILTERS.some((key) => state[key]);

// The suites whose cases the filters may leave. A cause has its title from any suite that has it.
function wantedSuites() {
  if (!state.suite || state.cause) return SUITES;
  return SUITES.filter(({ name }) => name === state.suite || SCOPES.get(state.suite)?.suites.includes(name));
}

// Makes a view wait for the suites that it needs.
const withSuites = (view) => () =>
  wantedSuites().every(isLoaded) ? view() : Promise.all(wantedSuites().map(loadSuite)).then(ifStillWanted(view));

function ifStillWanted(view) {
  const address = linkTo({});
  return () => linkTo({}) === address && view();
}

function shownColumns() {
  const items = state.suite ? CASES.filter((item) => inSuite(item, state.suite)) : [];
  const hasCells = (column) => !items.length || items.some((item) => outcomeAt(placeOf(item, column)));
  return COLUMNS.filter(
    (column) =>
      (!state.frontend || column.frontend === state.frontend) &&
      (!state.target || column.target === state.target) &&
      isWanted(column.build) &&
      (state.builds === "all" || state.target || !column.idle) &&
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

// A column's score, from how many cases had each outcome.
function scoreOf(numbers, column) {
  const score = { passes: numbers[OUTCOMES.get("pass").number], verdicts: 0, cells: 0, outcomes: new Map() };
  for (const outcome of DATA.outcomes) {
    const number = numbers[outcome.number];
    if (number) score.outcomes.set(outcome, number);
    if (outcome.verdict) score.verdicts += number;
    score.cells += number;
  }
  // Without a card only failures and refusals reach a verdict, so a rate would mislead.
  score.hasRate = column.executes && score.verdicts > 0 && !numbers[OUTCOMES.get("compiled").number];
  return score;
}

// How the cases ended in a column.
function tally(items, column) {
  const numbers = DATA.outcomes.map(() => 0);
  let [caveats, other] = [0, undefined];
  for (const item of items) {
    const place = placeOf(item, column);
    const outcome = outcomeAt(place);
    if (!outcome) continue;
    numbers[outcome.number]++;
    if (!outcome.verdict && (!other || other.name === "n/a" || outcome.name === "compiled")) other = outcome;
    if (hasMark(place, CAVEAT)) caveats++;
  }
  return Object.assign(scoreOf(numbers, column), { caveats, other });
}
