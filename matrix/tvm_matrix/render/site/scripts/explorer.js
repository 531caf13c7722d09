// What stands around the table: its charts, filters and legend.

const form = byId("filters");
const USED_MARKS = DATA.usedMarks.reduce((used, marks) => used | marks, 0);
const SOME_ARE_SHADOWED = DATA.builds.some((build) => build.shadowed);

function drawFilters(view) {
  for (const control of form.querySelectorAll("[name]")) {
    const value = view.implied?.[control.name] ?? state[control.name];
    if (control.type === "checkbox") control.checked = Boolean(value);
    else if (control.value !== value) control.value = value;
    (control.closest("label") ?? control).hidden = Boolean(view.without?.includes(control.name));
    control.classList.toggle("set", Boolean(state[control.name]));
  }
  form.q.placeholder = view.search ?? "Search for an operator, #17671 or a message";
  byId("unfold").hidden = Boolean(view.without?.includes("suite"));
  const forks = DATA.builds.filter((build) => build.kind === "third-party");
  form.builds.checked = forks.every(isWanted);
  form.builds.parentElement.hidden ||= !forks.length;
  const narrowing = {
    operator: `Operator ${state.operator}`,
    cases: "Chosen cases",
    cause: causeTitle(state.cause),
    event: state.event.replace("fixed:", "Fixed by ").replace("broke:", "Newly failing on "),
    on: `On ${state.on}`,
    builds: state.builds === "ran" && "Builds that ran",
    pin: `Choose a cell to compare with ${state.pin}`,
  };
  const chips = Object.entries(narrowing)
    .filter(([key, text]) => state[key] && text)
    .map(([key, text]) => button(`✕ ${text}`, () => go({ [key]: "" }), { class: `chip ${key}`, title: text }));
  fill(byId("narrowed"), chips, isFiltered() && link(linkTo(NO_FILTERS), "Clear filters"));
}

function drawLegend(view) {
  for (const item of all("[data-legend]")) item.hidden = !item.dataset.legend.split(" ").includes(view.legend);
  for (const item of all("[data-mark]")) {
    item.hidden = !view.marks.some(({ bit }) => bit === 1 << item.dataset.mark && USED_MARKS & bit);
  }
}

function whyEmpty() {
  if (!isFiltered()) return "These results have none.";
  const unseen = SOME_ARE_SHADOWED && !state.builds;
  return [
    "Nothing matches these filters.",
    unseen && [" ", link(linkTo({ builds: "all" }), "Try the third-party builds too.")],
  ];
}

function drawExplorer(view) {
  drawFilters(view);
  drawLegend(view);
  fill(byId("about"), view.about);
  keepingFocus(byId("charts"), view.charts?.());
  keepingFocus(byId("controls"), view.controls);
  fill(byId("count"), countOf(view.rows.length, view.noun));
  fill(byId("empty"), view.empty ?? whyEmpty()).hidden = view.rows.length > 0;
  grid.show(view);
  for (const row of all("#charts .plot")) revealIn(row, "figure:not(:has(~ figure .newest)) .newest");
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  grid.focus();
});
form.addEventListener("input", ({ target: { name, value, checked, type } }) => {
  // Where upstream's releases are here too, third-party builds are off to begin with.
  const [on, off] = name !== "builds" ? [value, ""] : SOME_ARE_SHADOWED ? ["all", ""] : ["", "upstream"];
  const change = { [name]: type !== "checkbox" ? value : checked ? on : off };
  go({ ...change, ...(name === "suite" && { score: "" }) }, { replace: name === "q" });
});
byId("unfold").addEventListener("click", ({ target }) => {
  target.setAttribute("aria-expanded", byId("explorer").classList.toggle("unfolded"));
});
