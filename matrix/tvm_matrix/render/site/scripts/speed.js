// A chart for each timed case, across builds. speed.py gives the figures and the words.

function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const name in attributes) element.setAttribute(name, attributes[name]);
  return fill(element, children);
}

const PLOT = { width: 420, height: 210, top: 20, bottom: 178 };
const lineClass = ({ points, pipeline }) => `series ${COLUMNS[points[0].column].frontend} ${pipeline}`;

// Logarithmic, and at least a factor of four high, so that noise never looks like a change.
function heightScale(values) {
  const [low, high] = [Math.min(...values), Math.max(...values)].map(Math.log);
  const range = Math.max(high - low, Math.log(4));
  return (value) =>
    (PLOT.top + PLOT.bottom - 14) / 2 - ((Math.log(value) - (low + high) / 2) / range) * (PLOT.bottom - 14 - PLOT.top);
}

function speedPlot(item, { lines, onnxruntime }) {
  const points = lines.flatMap((line) => line.points);
  const builds = DATA.builds.filter((build) => points.some((point) => COLUMNS[point.column].build === build));
  const step = PLOT.width / builds.length;
  // With few builds, each label has room to the right of its point.
  const isRoomy = step > 64;
  const x = (build) => builds.indexOf(build) * step + (isRoomy ? Math.max(28, step / 2 - 28) : step / 2);
  const y = heightScale([
    ...points.flatMap(({ low, high }) => [low, high]),
    ...(onnxruntime ? [onnxruntime.median] : []),
  ]);
  // A label that the edge cut would show another number.
  const inside = (middle, halfWidth) => Math.min(Math.max(middle, halfWidth), PLOT.width - halfWidth);
  const labelled = [];
  const mark = (line, point) => {
    const column = COLUMNS[point.column];
    const [cx, cy] = [x(column.build), y(point.median)];
    const said = `${columnName(column)}, ${line.pipeline} pipeline: ${point.text}`;
    const above = { x: inside(cx, 26), y: y(point.high) - 8 };
    const label = isRoomy ? { x: cx + 7, y: cy - 5, "text-anchor": "start" } : above;
    const isClear = (other) => Math.abs(other.x - label.x) > 52 || Math.abs(other.y - label.y) > (isRoomy ? 11 : 28);
    const hasRoom = labelled.every(isClear) && labelled.push(label);
    return svg(
      "a",
      { href: cellLink(placeOf(item, column)), "aria-label": said },
      svg("title", {}, said),
      svg("line", { x1: cx, x2: cx, y1: y(point.low), y2: y(point.high) }),
      svg("circle", { cx, cy, r: 4, class: isUpstream(column) ? "" : "fork" }),
      hasRoom && svg("text", label, point.label),
    );
  };
  const path = (line) => line.points.map((point) => `${x(COLUMNS[point.column].build)},${y(point.median)}`).join(" ");
  const level = (height) => svg("line", { x1: 0, x2: PLOT.width, y1: height, y2: height });
  const everyNth = Math.ceil(44 / step);
  const tick = (build, at) =>
    (builds.length - 1 - at) % everyNth === 0 &&
    svg("text", { x: inside(x(build), build.id.length * 3.5), y: PLOT.bottom + 20 }, build.id);
  return svg(
    "svg",
    { viewBox: `0 0 ${PLOT.width} ${PLOT.height}`, class: "speed" },
    svg("g", { class: "axis" }, level(PLOT.bottom + 4), builds.map(tick)),
    onnxruntime && svg("g", { class: "series reference" }, level(y(onnxruntime.median))),
    lines.map((line) =>
      svg(
        "g",
        { class: lineClass(line) },
        svg("polyline", { points: path(line) }),
        line.points.toReversed().map((point) => mark(line, point)),
      ),
    ),
  );
}

function speedCard({ id, metrics }, metric) {
  const chart = metrics[metric];
  const key = (kind, text) => el("li", { class: kind }, el("i"), text);
  const keys = chart.lines.map((line) =>
    key(lineClass(line), line.pipeline === "default" ? line.lane : `${line.lane}, ${line.pipeline} pipeline`),
  );
  return el(
    "figure",
    { class: "card" },
    el("figcaption", {}, el("b", {}, id)),
    speedPlot(CASES_BY_ID.get(id), chart),
    el(
      "ul",
      { class: "legend" },
      keys,
      chart.onnxruntime && key("series reference", `onnxruntime, ${chart.onnxruntime.label}`),
    ),
    el(
      "p",
      { class: "changes" },
      chart.changes.map(([worse, text]) => chip(worse ? "broke" : "fixed", text)),
    ),
  );
}

async function speedView() {
  const { metrics, charts } = await dataOf("speed");
  if (!charts.length) {
    const about =
      "Nothing in these results was timed. This measures latency, compile time and peak memory, and charts them here:";
    return howToGet("Speed", about, "tvm-matrix run --suite models --target cpu --time");
  }
  await loadCases(charts.map(({ id }) => id));
  const metric = Object.hasOwn(metrics, state.measure) ? state.measure : Object.keys(metrics)[0];
  const drawn = charts.filter((chart) => chart.metrics[metric]?.lines.length);
  return [
    heading(
      "Speed",
      "Lower is better, on a logarithmic scale. A point is a median and its whisker the range; a hollow one is a third-party build. ",
      metric === "against_onnxruntime"
        ? "Each is divided by onnxruntime's latency in the same run, so they may come from several machines. Small steps mean nothing."
        : "Only changes beyond the measured noise are named.",
    ),
    strip("Measure", Object.entries(metrics), metric, (measure) => ({ measure })),
    !drawn.length && quiet("No build has this figure. Unoptimised builds have no compile time."),
    [...groupBy(drawn, (chart) => chart.conditions)].map(([conditions, group]) => [
      quiet(`${conditions}.`),
      el(
        "div",
        { class: "cards" },
        group.map((chart) => speedCard(chart, metric)),
      ),
    ]),
  ];
}
