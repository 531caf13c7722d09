// The bar charts above the table. They count the rows and columns that the filters leave.

function bar(column, newest, { value, said, parts, href, covered = 1 }) {
  const { build } = column;
  const label = `${columnName(column)}: ${said}`;
  const kinds = {
    newest: column === newest,
    fork: !isUpstream(column),
    thin: covered < 0.8,
    earlier: build.recorded && SOME_ARE_FRESH,
  };
  const classes = ["bar", ...Object.keys(kinds).filter((kind) => kinds[kind])].join(" ");
  const stack = parts.map(([outcome, share]) =>
    styled(el("i", { "data-outcome": outcome }), { height: `${100 * share}%` }),
  );
  return el(
    "a",
    { class: classes, href, title: label, "aria-label": label, "data-build": build.id, tabindex: -1 },
    el("b", {}, value),
    styled(el("span", { class: parts.length ? "stack" : "stack empty" }, stack), { "--covered": covered }),
    el("small", {}, build.id),
  );
}

// `measure` gives a column's bar, or nothing. A lane's chart runs from its first bar to its last.
function laneCharts(columns, measure, about) {
  const newest = newestOf(columns);
  return lanesOf(columns).flatMap((lane) => {
    const found = lane.map(measure);
    const [first, last] = [found.findIndex(Boolean), found.findLastIndex(Boolean)];
    if (first < 0) return [];
    const none = { value: "–", said: "not measured", parts: [] };
    const bars = lane.map((column, at) => bar(column, newest, found[at] || none)).slice(first, last + 1);
    const chart = el(
      "figure",
      { "data-lane": `${lane[0].frontend}/${lane[0].target}`, class: isSimulated(lane[0]) && "simulated" },
      el("div", {}, bars),
      el("figcaption", {}, el("span", {}, lane[0].lane, about && el("small", {}, about))),
    );
    return styled(chart, { "--bars": bars.length });
  });
}

const plot = (charts) =>
  charts.length
    ? el("div", { class: "plot" }, charts)
    : el("p", { class: "plot quiet" }, "Nothing here ran to a verdict.");

// Editions of conformance, and variants with constant inputs, are never pooled: each has other cases.
function scopesOf(items) {
  const groups = new Map(DATA.scopes.map(({ id }) => [id, []]));
  for (const item of items) for (const id of item.scopes) groups.get(id).push(item);
  return [...groups].map(([id, members]) => ({ id, size: members.length, score: (column) => tally(members, column) }));
}

// With no filter, the page's own index has the counts, and no suite need be loaded.
const WHOLE_SCOPES = DATA.scopes.map(({ id, listed, counts }) => ({
  id,
  size: listed,
  score: (column) => scoreOf(counts[column.place], column),
}));

function rateBar(scope, column) {
  const { hasRate, passes, verdicts, outcomes } = scope.score(column);
  const parts = DATA.outcomes.filter((outcome) => outcome.verdict && outcomes.has(outcome));
  return (
    hasRate && {
      value: percent(passes, verdicts),
      said: [...outcomes].map(([outcome, number]) => `${figure(number)} ${outcome.name}`).join(", "),
      parts: parts.map((outcome) => [outcome.name, outcomes.get(outcome) / verdicts]),
      href: buildLink(column.build),
      covered: Math.max(0.2, verdicts / scope.size),
    }
  );
}

function rateCharts(counted, columns) {
  const filled = counted.filter(({ size }) => size);
  // The pool is no choice of its own where it holds one suite.
  const hasPool = filled.filter(({ id }) => SCOPES.get(id).pooled).length > 2;
  const scopes = new Map(filled.filter(({ id }) => id !== "*" || hasPool).map((scope) => [scope.id, scope]));
  if (!scopes.size) return plot([]);
  const cells = (id) => columns.reduce((sum, column) => sum + scopes.get(id).score(column).cells, 0);
  const fullest = () => [...scopes.keys()].map((id) => [id, cells(id)]).sort((a, b) => b[1] - a[1])[0][0];
  // The pool of hand-written suites would flatter beside the headline's.
  const usual = (id) => (id === "*" && scopes.has(DATA.leadScope) ? DATA.leadScope : id);
  const scope = scopes.has(state.score) ? state.score : state.suite === "*" && scopes.has("*") ? "*" : usual(fullest());
  // An older set shows more releases but flatters, so the headline's stands beside it.
  const isPaired = !scopes.has(state.score) && scope !== "*" && scope !== DATA.leadScope && scopes.has(DATA.leadScope);
  const label = (id) => `${SCOPES.get(id).label}: ${countOf(scopes.get(id).size, "case")}`;
  const chartsOf = (id, shown) =>
    laneCharts(shown, (column) => rateBar(scopes.get(id), column), isPaired && SCOPES.get(id).label);
  const options = [...scopes.keys()].map((id) => [id, label(id)]);
  if (isPaired) options.unshift(["", `${label(scope)}; ${label(DATA.leadScope)}`]);
  const choice =
    scopes.size > 1
      ? select("The cases that the charts count", options, isPaired ? "" : scope, (score) => go({ score }))
      : label(scope);
  const older = columns.some(isHost) ? columns.filter(isHost) : columns;
  const charts = plot(
    isPaired ? [...chartsOf(scope, older), ...chartsOf(DATA.leadScope, columns)] : chartsOf(scope, columns),
  );
  const hint = charts.querySelector(".thin") && el("span", {}, " · A thinner bar judged fewer cases.");
  return [el("p", { class: "caption" }, el("b", {}, "Pass rate"), " on ", choice, hint), charts];
}

function gradeCharts(columns) {
  const measure = ({ mean, frontend, target }) =>
    mean && {
      value: mean.grade.toFixed(2),
      said: `${mean.grade.toFixed(2)} of 4, over ${countOf(mean.cases, "case")}`,
      parts: [["pass", mean.grade / 4]],
      href: linkTo({ ...NO_FILTERS, suite: DATA.gradedSuite, builds: state.builds, frontend, target }),
    };
  const graded = columns.filter((column) => column.mean);
  const caption = (...text) => el("p", { class: "caption" }, el("b", {}, "Mean message grade"), text);
  if (!graded.length)
    return caption(" is always over one suite, which is not here. Run ", code(`--suite ${DATA.gradedSuite}`), ".");
  const sizes = lanesOf(graded).map((lane) => {
    const counts = lane.map((column) => column.mean.cases);
    return `${[...new Set([Math.min(...counts), Math.max(...counts)])].join(" to ")} on ${lane[0].short}`;
  });
  return [
    caption(
      `, out of 4, on the ${DATA.gradedSuite} suite alone, without the messages of onnx's checker. Cases: ${sizes.join(", ")}.`,
    ),
    plot(laneCharts(columns, measure)),
  ];
}
