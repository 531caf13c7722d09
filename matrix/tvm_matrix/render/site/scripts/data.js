// Reads what index.py and details.py wrote. A cell is known by its place, counted row by row.

const DATA = JSON.parse(byId("index").textContent);
const BUILDS = new Map(DATA.builds.map((build) => [build.id, build]));
const SCOPES = new Map(DATA.scopes);
const COLUMNS = DATA.columns.map((column, place) => ({ ...column, place, build: BUILDS.get(column.build) }));
const CASES = DATA.cases;
CASES.forEach((item, row) => {
  item.row = row;
  item.events = item.events.map(([kind, place, text, where]) => ({ kind, column: COLUMNS[place], text, where }));
});
const MARKS = DATA.marks.map((mark, place) => ({ ...mark, bit: 1 << place }));
const [REPORTED, DIFFERENT, CAVEAT, FLAKY, NOTE, BY_ONNX, NEEDED, ROUNDING, DISAGREES] = MARKS;
const isUpstream = (column) => column.build.kind !== "third-party";
const isSimulated = (column) => Boolean(DATA.targets[column.target]?.simulates);
const isHost = (column) => column.target === DATA.host;

const placeOf = (item, column) => item.row * COLUMNS.length + column.place;
const caseAt = (place) => CASES[Math.floor(place / COLUMNS.length)];
const columnAt = (place) => COLUMNS[place % COLUMNS.length];
const outcomeNumberAt = (place) => DATA.cells.outcome.charCodeAt(place) - 97;
// Undefined where the run had no such cell.
const outcomeAt = (place) => DATA.outcomes[outcomeNumberAt(place)];
const gradeAt = (place) => (DATA.cells.grade[place] === "." ? null : Number(DATA.cells.grade[place]));
const messageAt = (place) => DATA.messages[DATA.cells.message[place]];
const causeAt = (place) => DATA.causes[DATA.cells.cause[place]];
const CAUSE_TITLES = new Map(DATA.causes.map((cause, place) => [cause, DATA.causeTitles[place]]));
const hasMark = (place, mark) => (DATA.cells.marks[place] & mark.bit) !== 0;

const buildName = ({ id, tags }) => (tags.length ? `${id} (${tags.join(", ")})` : id);
const columnName = (column) => `${buildName(column.build)}, ${column.lane}`;
const columnKey = (column) => `${column.build.id}/${column.frontend}/${column.target}`;
const cellKey = (place) => `${caseAt(place).id}/${columnKey(columnAt(place))}`;

function findCell(key) {
  const parts = key.split("/");
  const [id, rest] = [parts.slice(0, -3).join("/"), parts.slice(-3).join("/")];
  const item = CASES.find((other) => other.id === id);
  const column = COLUMNS.find((other) => columnKey(other) === rest);
  return item && column && outcomeAt(placeOf(item, column)) ? placeOf(item, column) : null;
}

const pageArrived = new Promise((resolve) => addEventListener("DOMContentLoaded", resolve));
let lastChunk = {};

async function unpack(id) {
  await pageArrived;
  const text = atob(byId(id).textContent);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"))).json();
}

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
