// The address's fragment holds all state, so that every view and cell has a permalink.

const FILTERS = [
  "q",
  "suite",
  "outcome",
  "frontend",
  "target",
  "builds",
  "changed",
  "operator",
  "cause",
  "cases",
  "event",
  "on",
];
const KEYS = ["view", ...FILTERS, "score", "relay", "relax", "side", "build", "measure", "pin", "cell", "versus"];
const NO_FILTERS = Object.fromEntries(FILTERS.map((key) => [key, ""]));
let state = readState();

function readState() {
  // The number of a report, as in index.html#17671.
  const address = location.hash.slice(1).replace(/^\d+$/, "q=#$&");
  // In a case's id, + is itself and not a space.
  const given = new URLSearchParams(address.replaceAll("+", "%2B"));
  return Object.fromEntries(KEYS.map((key) => [key, given.get(key) ?? ""]));
}

const PLAIN_VALUE = /^[\w./+:,-]*$/;
const encode = (text) =>
  PLAIN_VALUE.test(text)
    ? text
    : encodeURIComponent(text.toWellFormed()).replace(/%2F|%2B|%3A|%2C/g, decodeURIComponent);

function fragment(values) {
  const pairs = KEYS.filter((key) => values[key]).map((key) => `${key}=${encode(values[key])}`);
  return `#${pairs.join("&") || "view=matrix"}`;
}

// An open cell closes unless the change names one.
const linkTo = (change) => fragment({ ...state, cell: "", versus: "", ...change });

function go(change, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", linkTo(change));
  dispatchEvent(new Event("hashchange"));
}
