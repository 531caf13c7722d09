// Two columns against each other, on the cases that both have: Relay and Relax, or the CPU and CUDA.

function sideOf(item, pair, keys) {
  const [first, second] = pair.map((column) => outcomeAt(placeOf(item, column)));
  if (!first.verdict || !second.verdict) return "unknown";
  if (first.fails === second.fails) return first.fails ? "neither" : "both";
  return first.fails ? keys[1] : keys[0];
}

// Each group has a key, a label and its rows.
function sideButtons(groups) {
  return groups.map(([side, label, members]) =>
    button([el("b", {}, figure(members.length)), " ", label], () => go({ side: side === state.side ? "" : side }), {
      "aria-pressed": String(side === state.side),
      "data-side": side,
    }),
  );
}

// `names` has the two sides' keys and labels. `apart` may add groups that stand before the others.
function sidesView({ pair, names, columns = pair, choices, apart = () => [], ...rest }) {
  const onBoth = (item) => pair.every((column) => outcomeAt(placeOf(item, column)));
  const differs = (item) => varies(item, [pair], comparableOutcome);
  const items = shownCases(columns, null).filter((item) => onBoth(item) && (!state.changed || differs(item)));
  const keys = Object.keys(names);
  const found = groupBy(items, (item) => sideOf(item, pair, keys));
  const labels = [
    ...keys.map((key) => [key, `Only ${names[key]} passes`]),
    ["neither", "Both fail"],
    ["both", pair.every((column) => column.executes) ? "Both pass" : "Both rightly refuse"],
    ["unknown", "No verdict on one side"],
  ];
  const groups = [...apart(items), ...labels.map(([side, label]) => [side, label, found.get(side) ?? []])];
  const chosen = groups.filter(([side]) => side === state.side);
  return {
    ...rest,
    controls: [el("p", {}, choices), el("p", { class: "sides" }, sideButtons(groups))],
    columns,
    rows: [...new Set((chosen.length ? chosen : groups).flatMap(([, , members]) => members))],
    wide: true,
    noun: "case",
    corner: "Case",
    legend: "outcomes",
    marks: OUTCOME_MARKS,
    head: (item) => caseHead(item, columns),
    cell: (item, column) => wideCell(placeOf(item, column)),
  };
}

const nothingToShow = (...empty) => ({ columns: [], rows: [], marks: [], noun: "case", empty });

// A choice among the columns' builds, which the address keeps under `key`.
function buildChoice(columns, key, label) {
  const column = columns.findLast(({ build }) => build.id === state[key]) ?? newestOf(columns);
  if (!column) return {};
  const options = [...new Set(columns.map(({ build }) => build))].map((build) => [build.id, buildName(build)]);
  const control = select(`${key} build`, options, column.build.id, (id) => go({ [key]: id }));
  return { column, control: el("label", {}, `${label ?? column.lane} `, control) };
}

function frontendsView() {
  const target = state.target || COLUMNS[0]?.target || DATA.host;
  const [relay, relax] = ["relay", "relax"].map((frontend) =>
    buildChoice(
      COLUMNS.filter((column) => column.frontend === frontend && column.target === target),
      frontend,
    ),
  );
  if (!relay.column || !relax.column) {
    return nothingToShow(
      "This view needs a Relay and a Relax build on one target, as from ",
      code("tvm-matrix run --tvm 0.19-xtc,0.27"),
    );
  }
  return sidesView({
    about: "What a move from Relay to Relax would lose and gain.",
    pair: [relay.column, relax.column],
    names: { relay: "Relay", relax: "Relax" },
    choices: [relay.control, relax.control],
    without: ["frontend", "builds"],
    implied: { target },
  });
}

function targetsView() {
  const beside = (column) =>
    COLUMNS.filter(({ build, frontend }) => build === column.build && frontend === column.frontend);
  const devices = COLUMNS.filter(
    (column) =>
      !isHost(column) && beside(column).some(isHost) && (!state.frontend || column.frontend === state.frontend),
  );
  const disagrees = (column) => (item) => hasMark(placeOf(item, column), DISAGREES);
  const disputed = devices.filter((column) => state.side === "disagree" && column.disputed);
  const { column, control } = buildChoice(disputed.length ? disputed : devices, "build", "Build");
  if (!column) {
    return nothingToShow(
      "This view needs one build on the CPU and on CUDA, as from ",
      code(`tvm-matrix run --target ${Object.keys(DATA.targets)}`),
    );
  }
  const columns = beside(column);
  const others = columns.filter((one) => !isHost(one));
  // A card comes before the simulator, and that before compiling alone.
  const device = others.find((one) => one.target === state.target) ?? others.find((one) => one.executes) ?? others[0];
  const [host, label] = [DATA.host, device.target].map((target) => DATA.targets[target].label);
  const both = others.filter((one) => one.executes).length > 1;
  const idle = "No kernel ran, for lack of a card: its only verdicts are refusals and failures to compile.";
  const caution = isSimulated(device) ? ` ${SIMULATED}` : device.executes ? "" : ` ${idle}`;
  // Beside simulated verdicts, a column that only compiled adds nothing.
  const telling = columns.filter((one) => one.executes || one === device);
  return sidesView({
    about: `The ${host} against ${label}, on one build.${caution}`,
    pair: [columns.find(isHost), device],
    names: { host: `the ${host}`, device: label },
    columns: telling,
    choices: control,
    apart: (items) => (both ? [["disagree", "Card and simulator disagree", items.filter(disagrees(device))]] : []),
    without: ["builds"],
    implied: { frontend: column.frontend, target: device.target },
  });
}
