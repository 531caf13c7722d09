// Draws the page from the state, and turns input into state.

// A view returns what the grid draws, or an article's content, or a promise of either.
const VIEWS = new Map([
  ["matrix", matrixView],
  ["operators", withSuites(operatorsView)],
  ["releases", releasesView],
  ["names", namesView],
  ["failures", withSuites(failuresView)],
  ["messages", withSuites(messagesView)],
  ["frontends", withSuites(frontendsView)],
  ["targets", withSuites(targetsView)],
  ["speed", speedView],
  ["saved", savedView],
  ["builds", null],
]);
const panel = byId("panel");
let drawnAddress = null;

function showView(name, view) {
  const isTable = Boolean(view?.rows);
  byId("summary").hidden = !view?.charts;
  byId("builds").hidden = Boolean(view);
  byId("explorer").hidden = !isTable;
  byId("article").hidden = !view || isTable;
  document.body.dataset.shown = name;
  if (isTable) return drawExplorer(view);
  if (!view) return buildCard(state.build)?.focus();
  keepingFocus(byId("article"), view);
  for (const row of all("#article .strip")) revealIn(row, "[aria-current]");
}

async function drawView() {
  const [name, wanted] = [VIEWS.has(state.view) ? state.view : "matrix", drawnAddress];
  for (const tab of all("#views [data-view]")) {
    tab.href = linkTo({ view: tab.dataset.view, build: "", side: "" });
    tab.setAttribute("aria-current", tab.dataset.view === name ? "page" : "false");
  }
  if (document.body.dataset.shown !== name) revealIn(byId("views"), "[aria-current=page]");
  let view = VIEWS.get(name)?.();
  // What is on the screen belongs to another address until the view's files have arrived.
  document.body.classList.toggle("waiting", view instanceof Promise && Boolean(DATA.files));
  const reason = (error) => (error instanceof MissingFile ? error.message : `The file may be cut short. ${error}`);
  if (view instanceof Promise) view = await view.catch((error) => notice(`This view cannot be read. ${reason(error)}`));
  if (drawnAddress !== wanted) return;
  document.body.classList.remove("waiting");
  showView(name, view);
}

async function panelContent() {
  const keys = [state.cell, state.versus].filter(Boolean);
  try {
    await loadCases(keys.map(caseIdOf));
    const missing = keys.find((key) => findCell(key) === null);
    if (missing) return [el("h2", { id: "panel-title" }, "No such cell"), quiet(`This page has no cell ${missing}.`)];
    const cells = await Promise.all(keys.map((key) => details(findCell(key))));
    return cells.length === 2 ? comparePanel(...cells) : cellPanel(cells[0]);
  } catch (error) {
    const advice = "The file may be cut short, or the browser too old. `tvm-matrix report` writes it again.";
    const reason = error instanceof MissingFile ? notice(error.message) : [quiet(advice), block(String(error))];
    return [el("h2", { id: "panel-title" }, "This cell cannot be read"), reason];
  }
}

async function drawPanel() {
  if (!state.cell) return panel.close();
  const wanted = state;
  const content = await panelContent();
  if (state !== wanted) return;
  fill(byId("panel-body"), content);
  panel.classList.toggle("double", Boolean(state.versus));
  if (!panel.open) panel.showModal();
  byId("close").focus();
  panel.scrollTop = 0;
}

function draw() {
  state = readState();
  // Opening a cell leaves the table, and the reader's place in it, as they are.
  const address = linkTo({});
  const moved = address !== drawnAddress;
  drawnAddress = address;
  if (moved) drawView();
  drawPanel();
}

function setTheme(theme) {
  document.documentElement.dataset.theme = theme;
  try {
    localStorage.setItem("tvm-matrix-theme", theme);
  } catch {
    // Without storage, the choice lasts until the page is closed.
  }
}

const closePanel = () => go({});
byId("close").addEventListener("click", closePanel);
panel.addEventListener("close", () => state.cell && !panel.open && closePanel());
panel.addEventListener("mousedown", ({ target, offsetX }) => target === panel && offsetX < 0 && closePanel());
byId("skip").addEventListener("click", grid.focus);
byId("theme").addEventListener("click", () => {
  const { theme = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light" } =
    document.documentElement.dataset;
  setTheme(theme === "dark" ? "light" : "dark");
});
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.ctrlKey || event.metaKey || panel.open || event.target.type === "search") return;
  event.preventDefault();
  all("[type=search]")
    .find((box) => box.checkVisibility())
    ?.focus();
});
addEventListener("click", (event) => {
  const followed = event.target.closest("a[href^='#']");
  if (!followed || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const [before, wasOpen] = [drawnAddress, panel.open];
  history.pushState(null, "", followed.getAttribute("href"));
  draw();
  if (drawnAddress === before || state.cell || followed.closest("#views") || state.view === "builds") return;
  scrollTo(0, 0);
  if (!byId("explorer").hidden && (wasOpen || !followed.isConnected)) grid.focus();
});
addEventListener("hashchange", draw);

try {
  const theme = localStorage.getItem("tvm-matrix-theme");
  if (theme) setTheme(theme);
} catch {
  // Storage is switched off.
}
draw();
