// Reads what index.py and details.py wrote. A cell is known by its place, counted row by row.

const BUILDS = new Map(DATA.builds.map((build) => [build.id, build]));
const SCOPES = new Map(DATA.scopes.map((scope) => [scope.id, scope]));
const COLUMNS = DATA.columns.map((column, place) => ({ ...column, place, build: BUILDS.get(column.build) }));
const OUTCOMES = new Map(DATA.outcomes.map((outcome, number) => [outcome.name, Object.assign(outcome, { number })]));
const MARKS = DATA.marks.map((mark, place) => ({ ...mark, bit: 1 << place }));
const [REPORTED, DIFFERENT, CAVEAT, FLAKY, NOTE, BY_ONNX, NEEDED, ROUNDING, UNSPECIFIED, DISAGREES] = MARKS;
const isUpstream = (column) => column.build.kind !== "third-party";
const isSimulated = (column) => Boolean(DATA.targets[column.target]?.simulates);
const isHost = (column) => column.target === DATA.host;

// These hold only the suites that have been loaded. CASES stands in the order of the rows.
const SUITES = DATA.suites.map((suite, number) => ({ ...suite, number }));
let CASES = [];
let OPERATORS = new Map();
const CASES_BY_ID = new Map();
const CASES_BY_ROW = new Array(DATA.rows);
const CAUSE_TITLES = new Map();
// Each cell is the number of its look. The first look stands where the run had no such cell.
const CELLS = new Uint32Array(DATA.rows * COLUMNS.length);
const LOOKS = [{ outcome: undefined, grade: null, marks: 0, message: "", cause: "" }];

function addSuite(suite, { cases, cells, looks, causeTitles }) {
  const before = LOOKS.length - 1;
  for (const [name, grade, marks, message, cause] of looks)
    LOOKS.push({ outcome: OUTCOMES.get(name), grade, marks, message, cause });
  for (const [cause, title] of causeTitles) CAUSE_TITLES.set(cause, title);
  let next = 0;
  for (const item of cases) {
    item.events = item.events.map(([kind, place, text, where]) => ({ kind, column: COLUMNS[place], text, where }));
    CASES_BY_ID.set(item.id, item);
    CASES_BY_ROW[item.row] = item;
    for (let place = 0; place < COLUMNS.length; place++, next++)
      CELLS[item.row * COLUMNS.length + place] = cells[next] && cells[next] + before;
  }
  suite.cases = cases;
  CASES = CASES_BY_ROW.filter(Boolean);
  OPERATORS = groupBy(CASES, (item) => item.operator);
}

for (const [number, index] of DATA.suiteIndexes?.entries() ?? []) addSuite(SUITES[number], index);

const isLoaded = (suite) => Boolean(suite.cases);

function loadSuite(suite) {
  if (!isLoaded(suite)) suite.loading ??= unpack(`suite-${suite.number}`).then((index) => addSuite(suite, index));
  return suite.loading;
}

// A case's id usually starts with the name of its suite. Where it does not, any suite may have it.
async function loadCases(ids) {
  await Promise.all(SUITES.filter(({ name }) => ids.some((id) => id.startsWith(`${name}/`))).map(loadSuite));
  if (!ids.every((id) => CASES_BY_ID.has(id))) await Promise.all(SUITES.map(loadSuite));
}

const placeOf = (item, column) => item.row * COLUMNS.length + column.place;
const caseAt = (place) => CASES_BY_ROW[Math.floor(place / COLUMNS.length)];
const columnAt = (place) => COLUMNS[place % COLUMNS.length];
// Undefined where the run had no such cell.
const outcomeAt = (place) => LOOKS[CELLS[place]].outcome;
const gradeAt = (place) => LOOKS[CELLS[place]].grade;
const messageAt = (place) => LOOKS[CELLS[place]].message;
const causeAt = (place) => LOOKS[CELLS[place]].cause;
const hasMark = (place, mark) => (LOOKS[CELLS[place]].marks & mark.bit) !== 0;

const buildName = ({ id, tags }) => (tags.length ? `${id} (${tags.join(", ")})` : id);
const columnName = (column) => `${buildName(column.build)}, ${column.lane ?? column.subject}`;
const columnKey = (column) => `${column.build.id}/${column.frontend}/${column.target}`;
const cellKey = (place) => `${caseAt(place).id}/${columnKey(columnAt(place))}`;

const caseIdOf = (key) => key.split("/").slice(0, -3).join("/");

function findCell(key) {
  const item = CASES_BY_ID.get(caseIdOf(key));
  const column = COLUMNS.find((other) => columnKey(other) === key.split("/").slice(-3).join("/"));
  return item && column && outcomeAt(placeOf(item, column)) ? placeOf(item, column) : null;
}

let lastChunk = {};

async function readChunk(number) {
  const chunk = await unpack(`chunk-${number}`);
  return { rows: chunk.rows, lines: chunk.lines.split("\n"), normalised: chunk.normalised.split("\n") };
}

async function details(place) {
  const [item, column] = [caseAt(place), columnAt(place)];
  const number = Math.floor(item.row / DATA.rowsPerChunk);
  if (lastChunk.number !== number) lastChunk = { number, content: readChunk(number) };
  const chunk = await lastChunk.content;
  const { cells, ...about } = chunk.rows[item.row % DATA.rowsPerChunk];
  const cell = cells[column.place];
  return {
    ...cell,
    place,
    column,
    item: { ...item, ...about },
    outcome: outcomeAt(place),
    grade: gradeAt(place),
    message: messageAt(place),
    criteria: cell.criteria ?? [],
    log: cell.log?.map(([name, lines]) => ({
      name,
      text: lines.map((line) => chunk.lines[line]).join("\n"),
      normalised: lines.map((line) => chunk.normalised[line]),
    })),
  };
}
