// A page for each release: its summary, its scores, and what became of its names. releases.py gives the data.

const LISTED_NAMES = 12;
const card = (title, ...content) => el("section", { class: "card" }, el("h3", {}, title), content);

function scoreLine(column, { id: scope, score }) {
  const { hasRate, passes, verdicts, outcomes } = score(column);
  if (!hasRate) return null;
  const parts = DATA.outcomes.filter((outcome) => outcome.verdict && outcomes.has(outcome));
  const part = (outcome) =>
    styled(el("i", { "data-outcome": outcome.name, title: `${figure(outcomes.get(outcome))} ${outcome.name}` }), {
      flex: outcomes.get(outcome),
    });
  const { frontend, target } = column;
  return el(
    "a",
    { class: "score", href: fragment({ suite: scope, frontend, target, builds: column.build.shadowed && "all" }) },
    el("span", {}, SCOPES.get(scope).label),
    el("span", { class: "parts" }, parts.map(part)),
    el("span", {}, el("b", {}, figure(passes)), `/${figure(verdicts)}`),
  );
}

function scoresCard(id) {
  const scopes = WHOLE_SCOPES.filter((scope) => scope.id !== "*");
  scopes.sort((a, b) => (b.id === DATA.leadScope) - (a.id === DATA.leadScope));
  const lane = (column) => {
    const lines = scopes.map((scope) => scoreLine(column, scope)).filter(Boolean);
    const { mean } = column;
    return [
      el("h4", {}, column.lane),
      lines.length ? lines : quiet(column.executes ? "Nothing ran to a verdict." : "Only compiled: no card ran it."),
      mean &&
        isHost(column) &&
        quiet(link("#view=messages", "Mean message grade"), ` ${mean.grade.toFixed(2)} of 4, on ${DATA.gradedSuite}`),
    ];
  };
  const columns = COLUMNS.filter(({ build }) => build.id === id);
  return columns.length > 0 && card("Cases that pass", columns.map(lane));
}

function namesCard({ id, summary }, news) {
  if (!news) return null;
  const count = ([side, label]) =>
    link(fragment({ view: "names", build: id, side }), el("b", {}, figure(news[side].length)), label);
  const advice = new Map([...news.removed, ...news.moved].map(([name, , text]) => [name, text]));
  const line = (name) =>
    el("li", {}, link(fragment({ view: "names", q: name }), code(name)), advice.get(name) && `: ${advice.get(name)}`);
  // A summary names them itself.
  const listed = summary ? [] : news.breaking.slice(0, LISTED_NAMES);
  return card(
    "Python names",
    el("p", { class: "counts" }, Object.entries(NAME_GROUPS).map(count)),
    quiet("A module or class counts once."),
    listed.length > 0 && [el("h4", {}, "The most used of those that are gone"), el("ul", {}, listed.map(line))],
  );
}

function summaryPart({ text, code: isCode, state: target, address }) {
  const content = isCode ? code(text) : text;
  if (address) return el("a", { href: address, rel: "noopener noreferrer" }, content);
  return target ? link(fragment(target), content) : content;
}

function summaryCard({ headline, chapters, scope }) {
  const lines = (items) =>
    el(
      "ul",
      {},
      items.map((parts) => el("li", {}, parts.map(summaryPart))),
    );
  return el(
    "section",
    { class: "card release-summary" },
    el("p", { class: "verdict" }, headline),
    chapters.map((one) => [el("h3", { class: one.tone }, one.title), lines(one.lines)]),
    quiet(scope),
  );
}

function withoutSummary({ id, before }) {
  if (!before) return notice("No earlier release is here to compare it with.");
  const lacking = [before, id].filter((one) => BUILDS.get(one)?.status !== "ready");
  return notice(
    `These results have no verdicts for ${lacking.join(" or ") || "both"}, so only Python names are compared. `,
    code(`tvm-matrix compare ${before} ${id}`),
    " adds the published results.",
  );
}

async function releasesView() {
  const [releases, { changes }] = await Promise.all([dataOf("releases"), dataOf("name-changes")]);
  const release =
    releases.find(({ id }) => id === state.build) ?? releases.findLast(({ summary }) => summary) ?? releases.at(-1);
  const { id, date, before, summary, binary } = release;
  const about = [date && `Released ${date}.`, before && `Compared with ${before}.`, BINARY_WORDS[binary]];
  const names = namesCard(release, Object.hasOwn(changes, id) && changes[id]);
  const origin = buildCard(id)?.querySelector("dl").cloneNode(true);
  return [
    strip(
      "Releases",
      releases.map((one) => [one.id, one.id]),
      id,
      (build) => ({ build }),
    ),
    heading(`TVM ${id}`, about.filter(Boolean).join(" ")),
    el(
      "div",
      { class: "release" },
      el("div", {}, summary ? summaryCard(summary) : [withoutSummary(release), names]),
      el(
        "div",
        {},
        scoresCard(id),
        summary && names,
        origin && el("details", { class: "card" }, el("summary", {}, "The build that was measured"), origin),
      ),
    ),
  ];
}

const BINARY_WORDS = {
  "at hand": "tvm-matrix can install and run it.",
  untested: "It has an old binary, which has not been tested.",
  none: "No binary is published: running it needs a build of your own.",
};
