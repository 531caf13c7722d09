// A table with sticky headers that keeps only the rows near the screen in the document.
// A view gives it `columns`, `rows`, `corner`, `head(row)` and `cell(row, column)`.

const grid = (() => {
  const ROW_HEIGHT = 44;
  const SPARE_ROWS = 6;
  const [root, head, scroller, body] = ["grid", "grid-head", "grid-scroller", "grid-body"].map(byId);
  const drawn = new Map();
  let view = { columns: [], rows: [] };
  // The one cell that Tab stops at. Column 0 is the row's head.
  let cursor = { row: 0, column: 0 };

  const startsLane = (place) => place === 0 || view.columns[place].lane !== view.columns[place - 1].lane;

  function columnHead(column, place) {
    const { build } = column;
    const attributes = {
      role: "columnheader",
      class: startsLane(place) ? "column first" : "column",
      href: linkTo({ view: "builds", build: build.id }),
      tabindex: -1,
      title: [columnName(column), build.measured && `Measured ${build.measured}`, build.detail]
        .filter(Boolean)
        .join("\n"),
    };
    return el("a", attributes, el("b", {}, build.id), buildTags(build));
  }

  function laneHead(lane) {
    const label = lane.length > 2 || view.wide ? lane[0].lane : lane[0].lane.replace(" on ", "\n");
    const element = el("div", { role: "columnheader", class: "lane", "aria-colspan": lane.length });
    element.style.setProperty("--span", lane.length);
    return fill(element, el("span", {}, label));
  }

  function drawHead() {
    const corner = (text) => el("div", { role: "columnheader", class: "corner" }, text);
    fill(
      head,
      el("div", { role: "row", class: "line" }, corner(), lanesOf(view.columns).map(laneHead)),
      el("div", { role: "row", class: "line" }, corner(view.corner), view.columns.map(columnHead)),
    );
  }

  function drawRow(number) {
    const row = view.rows[number];
    const cells = [view.head(row), ...view.columns.map((column) => view.cell(row, column))];
    cells.forEach((cell, place) => {
      cell.setAttribute("role", place ? "gridcell" : "rowheader");
      cell.classList.add(place ? "cell" : "row-head");
      if (place && startsLane(place - 1)) cell.classList.add("first");
      cell.tabIndex = -1;
    });
    const line = el("div", { role: "row", class: "line", "aria-rowindex": number + 3 }, cells);
    line.style.top = `${number * ROW_HEIGHT}px`;
    return line;
  }

  function drawRows() {
    const above = Math.floor(-body.getBoundingClientRect().top / ROW_HEIGHT);
    const first = Math.max(0, above - SPARE_ROWS);
    const end = Math.max(0, above) + Math.ceil(innerHeight / ROW_HEIGHT) + SPARE_ROWS;
    const wanted = new Set([cursor.row]);
    for (let number = first; number < end; number++) wanted.add(number);
    for (const [number, line] of drawn) {
      if (wanted.has(number)) continue;
      line.remove();
      drawn.delete(number);
    }
    // From the bottom up, so that the document's order stays the rows' order.
    let below = null;
    for (const number of [...wanted].sort((a, b) => b - a)) {
      if (number >= view.rows.length) continue;
      if (!drawn.has(number)) drawn.set(number, body.insertBefore(drawRow(number), below));
      below = drawn.get(number);
    }
    cursorCell()?.setAttribute("tabindex", 0);
  }

  const cursorCell = () => drawn.get(cursor.row)?.children[cursor.column];

  function moveCursor(row, column) {
    const within = (value, last) => Math.max(0, Math.min(value, last));
    cursorCell()?.setAttribute("tabindex", -1);
    cursor = { row: within(row, view.rows.length - 1), column: within(column, view.columns.length) };
    drawRows();
  }

  function focus() {
    const cell = cursorCell();
    if (!cell) return;
    cell.focus({ preventScroll: true });
    const box = cell.getBoundingClientRect();
    const beyond = (low, high, start, end) => Math.min(0, start - low) + Math.max(0, end - high);
    scrollBy(0, beyond(head.offsetHeight, innerHeight - 8, box.top, box.bottom));
    if (cursor.column) {
      const left = cell.parentElement.firstChild.getBoundingClientRect().right;
      scroller.scrollLeft += beyond(left, scroller.getBoundingClientRect().right, box.left, box.right);
    }
    drawRows();
  }

  body.addEventListener("focusin", ({ target }) => {
    const line = target.closest(".line");
    if (line) moveCursor(line.getAttribute("aria-rowindex") - 3, [...line.children].indexOf(target));
  });

  body.addEventListener("keydown", (event) => {
    const { row, column } = cursor;
    const page = Math.max(1, Math.floor((innerHeight - head.offsetHeight) / ROW_HEIGHT) - 1);
    const next = {
      ArrowUp: [row - 1, column],
      ArrowDown: [row + 1, column],
      ArrowLeft: [row, column - 1],
      ArrowRight: [row, column + 1],
      PageUp: [row - page, column],
      PageDown: [row + page, column],
      Home: event.ctrlKey ? [0, column] : [row, 0],
      End: event.ctrlKey ? [Infinity, column] : [row, Infinity],
    }[event.key];
    if (!next || event.altKey || event.metaKey) return;
    event.preventDefault();
    moveCursor(...next);
    focus();
  });

  // The head sticks to the window, so it cannot share the body's sideways scrolling.
  let echo = null;
  for (const [source, follower] of [[head, scroller], [scroller, head]]) {
    source.addEventListener("scroll", () => {
      markOverflow();
      const followed = echo?.element === source && echo.left === source.scrollLeft;
      if (followed) return;
      follower.scrollLeft = source.scrollLeft;
      echo = { element: follower, left: follower.scrollLeft };
    });
  }
  addEventListener("scroll", drawRows, { passive: true });
  addEventListener("resize", fit);

  function markOverflow() {
    root.classList.toggle("more", scroller.scrollLeft + scroller.clientWidth < scroller.scrollWidth - 2);
  }

  // Columns that do not fit at their full width become narrow ones.
  function fit() {
    const pixels = (name) => parseFloat(getComputedStyle(root).getPropertyValue(name));
    const needed = pixels("--head") + view.columns.length * pixels("--roomy");
    root.classList.toggle("dense", !view.wide && needed > root.clientWidth);
    markOverflow();
    drawRows();
  }

  function show(next) {
    view = next;
    cursor = { row: 0, column: 0 };
    drawn.clear();
    body.replaceChildren();
    root.hidden = !view.rows.length;
    root.classList.toggle("wide", Boolean(view.wide));
    root.style.setProperty("--columns", view.columns.length);
    root.style.setProperty("--row", `${ROW_HEIGHT}px`);
    root.setAttribute("aria-rowcount", view.rows.length + 2);
    body.style.height = `${view.rows.length * ROW_HEIGHT}px`;
    drawHead();
    fit();
  }

  return { show, focus };
})();

function buildTags({ tags }) {
  return tags.map((tag) => el("small", { class: "tag", "data-tag": tag }, tag));
}

function rowHead(href, name, ...below) {
  return el("a", { href }, el("b", { title: name }, name), el("small", {}, below));
}
