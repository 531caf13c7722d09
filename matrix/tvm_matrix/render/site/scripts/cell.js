// All that is known of one cell.

const CRITERIA = {
  kind: "Says what is wrong",
  operator: "Names the operator",
  values: "Gives the values",
  place: "Points to the place",
  deliberate: "Is deliberate",
  readable: "Is readable",
};

const MILD_ASPECTS = ["rounding", "unspecified"];
const ASPECTS = {
  rounding: "off by little more than rounding",
  unspecified: "values that ONNX does not settle",
  values: "wrong values",
  shape: "wrong shape",
  dtype: "wrong dtype",
  structure: "wrong kind of value",
  count: "a missing or extra output",
};

const section = (title, ...content) => el("section", {}, el("h3", {}, title), content);
const flag = (text) => el("span", { class: "flag" }, text);
const duration = (seconds) => (seconds < 1 ? `${(seconds * 1000).toFixed(1)} ms` : `${seconds.toFixed(2)} s`);

function verdictLine({ outcome, stage, column, item }) {
  let ended = stage && ` at ${stage}`;
  if (outcome.name === "pass") ended = item.invalid && stage && `: refused${ended}`;
  if (outcome.name === "compiled") ended = "";
  return el(
    "p",
    { class: "verdict" },
    sign(outcome),
    el("b", {}, outcome.name, ended),
    el("span", {}, `${column.build.id}, ${column.lane}`),
    buildTags(column.build),
  );
}

function reportedAs({ outcome, stage, frontend, pattern }) {
  const parts = [outcome, stage && `at ${stage}`, frontend && `on ${frontend}`, pattern && `matching /${pattern}/`];
  return ` The report: ${parts.filter(Boolean).join(" ")}.`;
}

function warnings({ place, item, column, caveat, note = item.note, message, provenance }) {
  const { build } = column;
  const when = ({ measured }) => (measured ? `on ${measured}` : "on an unknown date");
  return [
    build.detail !== message && build.detail && notice(build.detail),
    caveat && notice(el("b", {}, "A known fault of this build. "), caveat),
    hasMark(place, REPORTED) && notice(REPORTED.meaning),
    hasMark(place, DIFFERENT) && notice(DIFFERENT.meaning, item.symptom && reportedAs(item.symptom)),
    hasMark(place, FLAKY) && notice(el("b", {}, "Flaky. "), FLAKY.meaning),
    hasMark(place, NEEDED) &&
      notice(el("b", {}, "It failed at first. "), "This is a retry, with a step that TVM prescribes."),
    hasMark(place, DISAGREES) && notice(DISAGREES.meaning),
    note && notice(el("b", {}, "Note. "), note),
    isSimulated(column) && quiet(el("b", {}, "Simulated. "), SIMULATED),
    provenance
      ? quiet(`Kept from a run ${when(provenance)}, which may have used another install than the one below.`)
      : build.recorded && quiet(`Recorded ${when(build)}, not run with this report.`),
  ];
}

function mismatchFacts({ aspect, largest_error: error, draw }) {
  return el(
    "p",
    { class: "facts" },
    Object.hasOwn(ASPECTS, aspect) && chip(MILD_ASPECTS.includes(aspect) ? "partly" : "broke", ASPECTS[aspect]),
    Number.isFinite(error) && chip("", `largest error ${Number(error.toPrecision(2))}`),
    draw > 0 && chip("", `in draw ${draw + 1} of the inputs`),
  );
}

function expectedAndActual({ item, mismatch, actual, reference }) {
  const pair = (...sides) =>
    el(
      "div",
      { class: "pair" },
      sides.map(([name, text]) => el("div", {}, el("h4", {}, name), block(text))),
    );
  if (item.invalid) {
    const reason = item.reason ? ` with a message that matches /${item.reason}/` : "";
    const returned = actual && [el("h4", {}, "It returned"), block(actual)];
    return section("Expected", el("p", {}, `The program is invalid, so TVM should refuse it${reason}.`), returned);
  }
  const expected = item.expected ?? reference;
  if (!expected && !mismatch) return null;
  const where = ["values", ...MILD_ASPECTS].includes(mismatch?.aspect)
    ? ` output ${mismatch.output}, where it first differs`
    : "";
  return section(
    "Expected against actual",
    mismatch && mismatchFacts(mismatch),
    mismatch && pair([`Expected${where}`, mismatch.expected], ["Actual", mismatch.actual]),
    // The outputs that are shown are those of the first draw.
    expected && !mismatch?.draw && pair(["Expected outputs", expected], ["Actual outputs", actual ?? "none"]),
    item.tolerance && quiet(`Integers must be equal, and floats within ${item.tolerance}.`),
  );
}

function programSection({ item: { listing }, column }) {
  if (!Object.keys(listing).length) return section("Program", quiet("These results came without the program's text."));
  const text = listing.onnx ?? listing[column.frontend];
  return section(
    "Program",
    text ? el("pre", { tabindex: 0, class: "program" }, text) : quiet("onnx cannot print this model."),
    listing.onnx?.includes("{}") && quiet("Large constants are left out, and shown as {}."),
    listing.inputs && [el("h4", {}, "Inputs"), block(listing.inputs)],
  );
}

function simulationSection({ simulation }) {
  if (!simulation) return null;
  const { launches, instructions, findings } = simulation;
  return section(
    "In the simulator",
    el("p", {}, `Kernel launches: ${figure(launches)}. Instructions: ${figure(instructions)}.`),
    findings.map(({ category, message }) => quiet(chip(category === "fault" ? "broke" : "", category), message)),
  );
}

function commandBox(command) {
  const unbroken = command.split(/( --[\w-]+)/).map((part, at) => (at % 2 ? [" ", flag(part.slice(1))] : part));
  return el("div", { class: "command" }, block(unbroken), copyButton("Copy", command));
}

function rerunSection({ item, column, timing }) {
  const { id, binary } = column.build;
  const command = (rest) => commandBox(`${item.command} ${rest}${timing ? " --time" : ""}`);
  const untested = binary === "untested" && quiet(`This installs an old binary of ${id}, which has not been tested.`);
  if (binary !== "none") return section("Rerun", command(column.command), untested);
  const made = el("div");
  const attach = ({ target: { value } }) => {
    const term = `'${`${id}=${value.trim()}`.replaceAll("'", "'\\''")}'`;
    fill(made, value.trim() && command(column.command.replace(`--tvm ${id}`, () => `--tvm ${term}`)));
  };
  return section(
    "Rerun",
    el(
      "p",
      {},
      `No binary of ${id} is published, so a rerun needs a build of your own: `,
      "an install, or an image or Dockerfile in matrix.toml. For the command, name the install's Python.",
    ),
    el("input", {
      type: "text",
      input: attach,
      placeholder: "/path/to/python",
      "aria-label": `The Python that has TVM ${id}`,
    }),
    made,
  );
}

function finding(criterion) {
  const [met, symbol] = { true: ["yes", "✓"], false: ["no", "✕"] }[criterion?.met] ?? ["n/a", "–"];
  const outcome = { yes: "pass", no: "error" }[met] ?? met;
  const shown = el("span", { class: "sign", role: "img", "aria-label": met, "data-outcome": outcome }, symbol);
  return el("td", {}, el("div", { class: "finding" }, shown, el("span", {}, criterion?.evidence)));
}

function gradeLine({ place, grade }) {
  if (grade === null) return quiet("There is no message to grade.");
  const credit = hasMark(place, BY_ONNX) && el("b", {}, ` ${BY_ONNX.meaning}`);
  const shown = el("span", { class: "sign", "data-grade": grade }, grade);
  return el("p", { class: "grade" }, shown, ` of 4: ${DATA.grades[grade]}.`, credit);
}

function gradeSection(cell) {
  const line = (criterion) => el("tr", {}, el("th", {}, CRITERIA[criterion.name]), finding(criterion));
  const cause = causeAt(cell.place);
  const others = fragment({ view: "matrix", cause });
  return section(
    "Message grade",
    gradeLine(cell),
    el("table", { class: "criteria" }, cell.criteria.map(line)),
    cell.signature && cause && quiet(el("a", { href: others }, "All failures with this signature"), ` (${cause})`),
  );
}

function logSection({ log }) {
  if (!log) return section("Log", quiet("These results came without this cell's log."));
  const parts = log.map(({ name, text }) => [el("h4", {}, name), block(text)]);
  return section("Log", parts.length ? parts : quiet("Nothing was printed."));
}

function timeSection({ seconds, timing, cubin_bytes: bytes, column }) {
  const { build } = column;
  if (timing)
    return section(
      "Speed",
      el(
        "dl",
        {},
        timing.map(([name, text]) => [el("dt", {}, name), el("dd", {}, text)]),
      ),
    );
  const stages = DATA.stages.filter((stage) => Number.isFinite(seconds[stage]));
  const facts = stages.map((stage) => `${stage} ${duration(seconds[stage])}`);
  if (bytes) facts.push(`${countOf(bytes, "byte")} of cubin`);
  const built = build.optimisation ? `This build's optimisation: ${build.optimisation}. ` : "";
  const caution = `${built}One measurement. Times of unoptimised builds do not compare with those of others.`;
  return (
    facts.length > 0 &&
    section(
      "Time",
      el("p", {}, facts.join(" · ")),
      quiet(caution, isSimulated(column) && " The run is the simulator's."),
    )
  );
}

const placesOf = (item) => COLUMNS.map((column) => placeOf(item, column)).filter(outcomeAt);

function compareControl(place, chosen) {
  const places = placesOf(caseAt(place)).filter((other) => other !== place);
  const options = places.map((other) => [cellKey(other), `${columnName(columnAt(other))}: ${outcomeAt(other).name}`]);
  const value = options.some(([other]) => other === chosen) ? chosen : "";
  const choose = (versus) => go({ cell: state.cell, versus });
  return select("Compare with", [["", "Compare with…"], ...options], value, choose);
}

function elsewhere({ item, place }) {
  const toCell = (other) => {
    const { build } = columnAt(other);
    const attributes = {
      href: linkTo({ cell: cellKey(other) }),
      "aria-label": `${columnName(columnAt(other))}: ${outcomeAt(other).name}`,
      "aria-current": other === place && "true",
    };
    return el("a", attributes, sign(outcomeAt(other)), build.id, buildTags(build));
  };
  const lanes = [...groupBy(placesOf(item), (other) => columnAt(other).lane)];
  const lines = lanes.map(([lane, places]) => [el("dt", {}, lane), el("dd", {}, places.map(toCell))]);
  const events = el("p", {}, eventChips(item, COLUMNS));
  return section("This case on every build", events, el("dl", { class: "elsewhere" }, lines));
}

function cellPanel(cell) {
  const { item, column, place } = cell;
  const permalink = new URL(fragment({ cell: cellKey(place) }), location.href).href;
  return [
    el("h2", { id: "panel-title" }, item.id),
    quiet(item.title, item.title && item.report && " · ", item.report && webLink(item.report)),
    verdictLine(cell),
    el("p", { class: "essential" }, cell.message || cell.outcome.meaning),
    warnings(cell),
    el(
      "p",
      { class: "actions" },
      compareControl(place, ""),
      button("Compare with any cell", () => go({ pin: cellKey(place) })),
      copyButton("Copy link", permalink),
    ),
    programSection(cell),
    expectedAndActual(cell),
    simulationSection(cell),
    cell.grade !== null && gradeSection(cell),
    rerunSection(cell),
    elsewhere(cell),
    logSection(cell),
    timeSection(cell),
    section(`Provenance of ${column.build.id}`, buildCard(column.build.id).querySelector("dl").cloneNode(true)),
  ];
}
