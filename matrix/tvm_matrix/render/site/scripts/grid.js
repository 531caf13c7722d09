// A table with sticky headers that keeps only the cells near the screen in the document.
// A view gives it `columns`, `rows`, `corner`, `head(row)` and `cell(row, column)`.

const SOME_ARE_FRESH = DATA.builds.some((build) => !build.recorded);
const SIMULATED = "Kernels run on this project's simulator here, and not on a card.";
const buildCard = (id) => all("#builds .card").find((card) => card.dataset.build === id);
const buildLink = ({ id, status }) =>
  fragment({ view: status === "ready" && DATA.releases.includes(id) ? "releases" : "builds", build: id });

// The lines above the builds. Each groups the columns by a key, and names a group.
const withoutCard = (columns) => !columns.some((column) => column.executes) && el("small", {}, " only compiled");
const LANE_BAND = { key: "lane", name: (columns) => [el("b", {}, columns[0].lane), withoutCard(columns)] };
const TARGET_BAND = {
  key: "target",
  name: (columns) => [el("b", {}, DATA.targets[columns[0].target].label), withoutCard(columns) && ", no card"],
};
const FRONTEND_BAND = { key: "lane", name: ([{ lane }]) => lane.split(" ")[0] };

const grid = (() => {
  const ROW_HEIGHT = 44;
  const SPARE_ROWS = 8;
  const SPARE_COLUMNS = 3;
  const [root, head, scroller, body] = ["grid", "grid-head", "grid-scroller", "grid-body"].map(byId);
  const drawn = new Map();
  let view = { columns: [], rows: [] };
  // The one cell that Tab stops at. Column 0 is the row's head.
  let cursor = { row: 0, column: 0 };
  // The columns that the drawn rows hold, and the widths of a row's head and of a cell.
  let span = { first: 0, end: 0 };
  let size = { first: 0, width: 1 };
  let spareRows = 1;

  const firstRowIndex = () => view.bands.length + 2;
  const startsLane = (place) => place === 0 || view.columns[place].lane !== view.columns[place - 1].lane;

  function columnHead(column, place) {
    const { build } = column;
    const kinds = {
      first: startsLane(place),
      newest: column === view.newest,
      simulated: isSimulated(column),
      earlier: build.recorded && SOME_ARE_FRESH,
    };
    const attributes = {
      role: "columnheader",
      class: ["column", ...Object.keys(kinds).filter((kind) => kinds[kind])].join(" "),
      href: buildLink(build),
      tabindex: -1,
      "aria-label": columnName(column),
      title: [columnName(column), build.measured && `Measured ${build.measured}`, build.detail]
        .filter(Boolean)
        .join("\n"),
    };
    return el("a", attributes, el("b", {}, build.id), buildTags(build));
  }

  function bandHead(band, columns) {
    const [first] = columns;
    const kinds = [
      "band",
      band === FRONTEND_BAND && "lower",
      columns.length === 1 && "single",
      isSimulated(first) && "simulated",
    ];
    const attributes = {
      role: "columnheader",
      class: kinds.filter(Boolean).join(" "),
      "aria-colspan": columns.length,
      "aria-label": band === FRONTEND_BAND && first.lane,
      title: isSimulated(first) ? SIMULATED : withoutCard(columns) && "Only compiled: no card ran these kernels.",
    };
    return styled(el("div", attributes, el("span", {}, band.name(columns))), { "--span": columns.length });
  }

  function drawHead() {
    const corner = (text) => el("div", { role: "columnheader", class: "corner" }, text);
    const line = (...content) => el("div", { role: "row", class: "line" }, content);
    const heads = (band) =>
      [...groupBy(view.columns, (column) => column[band.key]).values()].map((columns) => bandHead(band, columns));
    fill(
      head,
      view.bands.map((band) => line(corner(), heads(band))),
      line(corner(view.corner), view.columns.map(columnHead)),
    );
  }

  function drawRow(number) {
    const row = view.rows[number];
    const line = el("div", { role: "row", class: "line", "aria-rowindex": number + firstRowIndex() });
    const add = (cell, column) => {
      cell.setAttribute("role", column ? "gridcell" : "rowheader");
      cell.setAttribute("aria-colindex", column + 1);
      cell.classList.add(column ? "cell" : "row-head");
      if (column && startsLane(column - 1)) cell.classList.add("first");
      if (column && view.columns[column - 1] === view.newest) cell.classList.add("newest");
      if (column && isSimulated(view.columns[column - 1])) cell.classList.add("simulated");
      cell.tabIndex = -1;
      line.append(cell);
    };
    add(view.head(row), 0);
    for (let place = span.first; place < span.end; place++) add(view.cell(row, view.columns[place]), place + 1);
    if (span.first) line.children[1].style.gridColumnStart = span.first + 2;
    line.style.top = `${number * ROW_HEIGHT}px`;
    return line;
  }

  // Drops the drawn rows when sideways scrolling has passed the columns that they hold.
  function followColumns() {
    const count = view.columns.length;
    const first = Math.min(Math.floor(scroller.scrollLeft / size.width), Math.max(0, count - 1));
    const end = Math.min(count, Math.ceil((scroller.scrollLeft + scroller.clientWidth - size.first) / size.width));
    if (first >= span.first && end <= span.end) return;
    span = { first: Math.max(0, first - SPARE_COLUMNS), end: Math.min(count, end + SPARE_COLUMNS) };
    if (cursor.column) cursor.column = Math.max(span.first + 1, Math.min(cursor.column, span.end));
    drawn.clear();
    body.replaceChildren();
  }

  function drawRows() {
    const hadFocus = body.contains(document.activeElement);
    const above = Math.max(0, Math.floor(-body.getBoundingClientRect().top / ROW_HEIGHT));
    const end = above + Math.ceil(innerHeight / ROW_HEIGHT) + spareRows;
    followColumns();
    const wanted = new Set([cursor.row]);
    for (let number = Math.max(0, above - spareRows); number < end; number++) wanted.add(number);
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
    if (hadFocus && !body.contains(document.activeElement)) cursorCell()?.focus({ preventScroll: true });
  }

  const cursorCell = () => drawn.get(cursor.row)?.querySelector(`[aria-colindex="${cursor.column + 1}"]`);

  function moveCursor(row, column) {
    const within = (value, last) => Math.max(0, Math.min(value, last));
    cursorCell()?.setAttribute("tabindex", -1);
    cursor = { row: within(row, view.rows.length - 1), column: within(column, view.columns.length) };
    cursorCell()?.setAttribute("tabindex", 0);
  }

  function focus() {
    if (!view.rows.length) return;
    const beyond = (low, high, start, length) => Math.min(0, start - low) + Math.max(0, start + length - high);
    const top = body.getBoundingClientRect().top + cursor.row * ROW_HEIGHT;
    scrollBy(0, beyond(head.offsetHeight, innerHeight - 8, top, ROW_HEIGHT));
    if (cursor.column) {
      const left = size.first + (cursor.column - 1) * size.width - scroller.scrollLeft;
      scroller.scrollLeft += beyond(size.first, scroller.clientWidth, left, size.width);
    }
    drawRows();
    cursorCell()?.focus({ preventScroll: true });
  }

  body.addEventListener("focusin", ({ target }) => {
    const line = target.closest(".line");
    if (line)
      moveCursor(line.getAttribute("aria-rowindex") - firstRowIndex(), target.getAttribute("aria-colindex") - 1);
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
  for (const [source, follower] of [
    [head, scroller],
    [scroller, head],
  ]) {
    source.addEventListener("scroll", () => {
      markOverflow();
      drawRows();
      const followed = echo?.element === source && echo.left === source.scrollLeft;
      if (followed) return;
      follower.scrollLeft = source.scrollLeft;
      echo = { element: follower, left: follower.scrollLeft };
    });
  }
  addEventListener("scroll", () => {
    spareRows = SPARE_ROWS;
    drawRows();
  });
  addEventListener("resize", () => {
    fit();
    markOverflow();
    drawRows();
  });

  function markOverflow() {
    const hidden = size.first + view.columns.length * size.width - scroller.clientWidth;
    root.classList.toggle("more", scroller.scrollLeft < hidden - 2);
  }

  // Spare width goes to the cells, up to a point, and then to the rows' heads. Too many columns become narrow.
  function fit() {
    const style = getComputedStyle(root);
    const [usual, wordy, narrowest] = ["--head", "--wordy", "--narrowest"].map((name) =>
      parseFloat(style.getPropertyValue(name)),
    );
    const [wanted, room, count] = [view.wordy ? wordy : usual, root.clientWidth, Math.max(1, view.columns.length)];
    // The heads give up some room where that lets every column be seen.
    const spare = room - count * narrowest;
    const least = spare > Math.max(300, wanted * 0.65) ? Math.min(wanted, spare) : wanted;
    const share = (taken) => Math.floor((room - taken) / count);
    const snug = Math.max(narrowest, Math.min(share(least), 60), Math.min(share(least + 200), 160));
    let width = view.wide ? Math.max(80, share(least)) : snug;
    // Where the table scrolls, whole columns fill the room.
    if (least + count * width > room) width = (room - least) / Math.max(1, Math.floor((room - least) / width));
    size = { width, first: Math.max(least, room - count * width) };
    const labels = view.columns.flatMap(({ build }) => [
      build.id.length * 7.5,
      ...build.tags.map((tag) => tag.length * 5),
    ]);
    root.classList.toggle("dense", width < 48);
    root.classList.toggle("upright", !view.wide && width < 100 && Math.max(...labels) > width);
    root.style.setProperty("--columns", count);
    for (const name in size) root.style.setProperty(`--${name}`, `${size[name]}px`);
  }

  function revealNewest() {
    const end = size.first + (view.columns.indexOf(view.newest) + 1) * size.width;
    scroller.scrollLeft = head.scrollLeft = Math.max(0, end - scroller.clientWidth);
  }

  function show(next) {
    const headOf = ({ corner, wide, columns }) => [corner, wide, ...columns.map((column) => column.place)].join();
    const newest = next.newest ?? (next.wide ? undefined : newestOf(next.columns));
    const bands = next.bands ?? (next.wide ? [LANE_BAND] : [TARGET_BAND, FRONTEND_BAND]);
    const sameHead = headOf(view) === headOf(next) && newest === view.newest;
    view = { ...next, newest, bands };
    cursor = { row: 0, column: 0 };
    span = { first: 0, end: 0 };
    // Rows beyond the screen wait for the first scroll, so that a filter answers sooner.
    spareRows = 1;
    drawn.clear();
    body.replaceChildren();
    const wasHidden = root.hidden;
    root.hidden = !view.rows.length;
    root.classList.toggle("wide", Boolean(view.wide));
    root.classList.toggle("cases", view.noun === "case");
    root.setAttribute("aria-rowcount", view.rows.length + view.bands.length + 1);
    root.setAttribute("aria-colcount", view.columns.length + 1);
    body.style.height = `${view.rows.length * ROW_HEIGHT}px`;
    if (!sameHead) drawHead();
    fit();
    if (!sameHead || wasHidden) revealNewest();
    markOverflow();
    drawRows();
  }

  // Gives the view with these columns other rows of the same number, and keeps the reader's place.
  function replaceRows(columns, rows) {
    if (view.columns !== columns) return;
    const hadFocus = body.contains(document.activeElement);
    view.rows = rows;
    drawn.clear();
    body.replaceChildren();
    drawRows();
    if (hadFocus) cursorCell()?.focus({ preventScroll: true });
  }

  root.style.setProperty("--row", `${ROW_HEIGHT}px`);
  return { show, focus, replaceRows };
})();

function buildTags({ tags }) {
  return tags.map((tag) => el("small", { class: "tag", "data-tag": tag }, tag));
}

function rowHead(href, name, ...below) {
  const head = el("a", { href }, el("b", {}, name), el("small", {}, below));
  head.title = [...head.children]
    .map((part) => [...part.childNodes].map((node) => node.textContent).join(" "))
    .join("\n");
  return head;
}
