// One Relay build against one Relax build, on the cases that both have.

const SIDES = new Map([
  ["relay", "Only Relay passes"],
  ["relax", "Only Relax passes"],
  ["neither", "Both fail"],
  ["both", "Both pass"],
  ["unknown", "No verdict on one side"],
]);

function chooseColumn(frontend, target) {
  const choices = COLUMNS.filter((column) => column.frontend === frontend && column.target === target);
  const ready = choices.filter(({ build }) => build.status === "ready");
  const chosen =
    choices.find(({ build }) => build.id === state[frontend]) ??
    ready.findLast(({ build }) => build.kind !== "third-party") ??
    ready.at(-1) ??
    choices.at(-1);
  if (!chosen) return {};
  const options = choices.map(({ build }) => [build.id, buildName(build)]);
  const control = select(`${frontend} build`, options, chosen.build.id, (id) => go({ [frontend]: id }));
  return { column: chosen, control: el("label", {}, `${chosen.lane} `, control) };
}

function sideOf(item, columns) {
  const [relay, relax] = columns.map((column) => outcomeAt(placeOf(item, column)));
  if (!relay.verdict || !relax.verdict) return "unknown";
  if (relay.fails === relax.fails) return relay.fails ? "neither" : "both";
  return relay.fails ? "relax" : "relay";
}

function frontendsView() {
  const target = state.target || COLUMNS[0]?.target || "cpu";
  const [relay, relax] = ["relay", "relax"].map((frontend) => chooseColumn(frontend, target));
  const common = {
    noun: "case",
    legend: "outcomes",
    marks: OUTCOME_MARKS,
    without: ["frontend", "builds"],
    implied: { target },
  };
  if (!relay.column || !relax.column) {
    return { ...common, columns: [], rows: [], empty: "This view needs a Relay and a Relax build on one target." };
  }
  const columns = [relay.column, relax.column];
  const onBoth = (item) => columns.every((column) => outcomeAt(placeOf(item, column)));
  const differs = (item) => varies(item, [columns], comparableOutcome);
  const items = shownCases(columns, null).filter((item) => onBoth(item) && (!state.changed || differs(item)));
  const groups = groupBy(items, (item) => sideOf(item, columns));
  const sides = [...SIDES].map(([side, name]) =>
    button(
      [el("b", {}, (groups.get(side)?.length ?? 0).toLocaleString("en")), " ", name],
      () => go({ side: side === state.side ? "" : side }),
      { "aria-pressed": String(side === state.side), "data-side": side },
    ),
  );
  return {
    ...common,
    about: "What a move from Relay to Relax would lose and gain.",
    controls: [el("p", {}, relay.control, relax.control), el("p", { class: "sides" }, sides)],
    columns,
    rows: (SIDES.has(state.side) ? [state.side] : [...SIDES.keys()]).flatMap((side) => groups.get(side) ?? []),
    wide: true,
    corner: "Case",
    head: (item) => caseHead(item, columns),
    cell: (item, column) => wideCell(placeOf(item, column)),
  };
}
