// A row for each of TVM's Python names, and a column for each upstream release. articles.py gives the data.

const NAME_GROUPS = { removed: "removed", moved: "moved or renamed", added: "added" };
const PRESENCE = {
  y: { outcome: "pass", symbol: "✓", said: "has it" },
  n: { outcome: "n/a", symbol: "–", said: "lacks it" },
  gone: { outcome: "error", symbol: "✕", said: "no longer has it" },
  "?": { outcome: "not-run", symbol: "?", said: "its inventory cannot tell" },
};
let nameTable;

async function readNames() {
  const [{ releases, names }, { aliases, changes }] = await Promise.all([dataOf("names"), dataOf("name-changes")]);
  const rows = names.map(([name, answers, uses]) => ({ name, answers, uses, lower: name.toLowerCase() }));
  rows.sort((a, b) => b.uses - a.uses);
  const columns = releases.map(([id, method], at) => ({
    at,
    place: `names ${id}`,
    subject: "Python names",
    build: { id, tags: [], status: "ready", detail: NAME_METHODS[method] },
  }));
  return { rows, columns, aliases, changes, byName: new Map(rows.map((row) => [row.name, row])) };
}

const NAME_METHODS = { imported: "Recorded by importing a build.", read: "Recorded by reading the tag's source." };

// The change that took a name away: its own, or that of the module or class that it went with.
function changeThatTook(name, { removed, moved }) {
  const owners = [...removed, ...moved].filter(([owner]) => name === owner || name.startsWith(`${owner}.`));
  return owners.sort(([a], [b]) => b.length - a.length)[0];
}

// What became of a name, in the chosen release or else in the last one that dropped it.
function nameStory({ name, answers }, { columns, changes }, chosen) {
  const first = answers.indexOf("y");
  const dropped = (at) => answers[at] === "n" && first >= 0 && first < at && answers[at - 1] !== "n";
  const column =
    chosen && dropped(chosen.at) ? chosen : answers.endsWith("n") && columns.findLast(({ at }) => dropped(at));
  if (!column) {
    if (!answers.endsWith("y")) return chip("", "the newest inventory cannot tell");
    const start = answers.search(/y+$/);
    const isKnown = answers[start - 1] === "n";
    return chip("fixed", `since ${columns[start].build.id}${isKnown ? "" : " or earlier"}`);
  }
  const [owner, inside, advice] = changeThatTook(name, changes[column.build.id]) ?? [name];
  const when = `gone ${answers[column.at - 1] === "y" ? "in" : "by"} ${column.build.id}`;
  const parts =
    owner === name ? [advice, inside > 0 && `${countOf(inside, "name")} inside`] : [`with ${owner}`, advice];
  return [chip("broke", when), parts.filter(Boolean).join("; ")];
}

function nameCell({ answers }, { at, build }) {
  const isGone = answers[at] === "n" && answers.slice(0, at).includes("y");
  const { outcome, symbol, said } = PRESENCE[isGone ? "gone" : answers[at]];
  const label = `${build.id}: ${said}`;
  return el("span", { "data-outcome": outcome, "aria-label": label, title: label }, symbol);
}

// T.block and relax.Var are names too.
function spellingsOf(word, aliases) {
  const [first, ...rest] = word.replace(/\(\)$/, "").split(".");
  const starts = rest.length && Object.hasOwn(aliases, first) ? aliases[first] : [first];
  return starts.map((start) => [start, ...rest].join(".").toLowerCase());
}

function searchedNames(rows, aliases) {
  const words = state.q.split(/\s+/).filter(Boolean);
  if (!words.length) return rows;
  const wanted = words.map((word) => spellingsOf(word, aliases));
  const found = rows.filter(({ lower }) => wanted.every((ways) => ways.some((way) => lower.includes(way))));
  const isWhole = ({ lower }) => wanted[0].some((way) => `.${lower}`.endsWith(`.${way}`));
  return [...found.filter(isWhole), ...found.filter((row) => !isWhole(row))];
}

async function namesView() {
  nameTable ??= readNames();
  const table = await nameTable;
  const { columns, changes, aliases, byName } = table;
  const chosen = columns.slice(1).find(({ build }) => build.id === state.build);
  const news = chosen && changes[chosen.build.id];
  const rowsOf = (names) => searchedNames(names.map((name) => byName.get(name)).filter(Boolean), aliases);
  const groups = Object.entries(chosen ? NAME_GROUPS : {}).map(([side, label]) => [
    side,
    label,
    rowsOf(news[side].map(([name]) => name)),
  ]);
  const options = columns.slice(1).map(({ build }) => [build.id, `What ${build.id} changed`]);
  const choice = select("Release", [["", "All names"], ...options.reverse()], chosen?.build.id ?? "", (build) =>
    go({ build, side: "" }),
  );
  const named = byName.get(state.q.trim());
  const everything = () =>
    chosen ? [...rowsOf(news.breaking), ...groups.at(-1)[2]] : searchedNames(table.rows, aliases);
  return {
    about: [
      "Which release has which name. Those that TVM's own tutorials and tests use most come first. ",
      code("tvm-matrix scan"),
      " checks your code.",
    ],
    controls: [
      el("p", { class: "sides" }, choice, sideButtons(groups)),
      // A row has no room for all of it on a phone.
      named && el("p", { class: "answer" }, el("b", {}, named.name), nameStory(named, table, chosen)),
    ],
    columns,
    newest: chosen,
    bands: [],
    rows: groups.find(([side]) => side === state.side)?.[2] ?? everything(),
    noun: "name",
    corner: "Python name",
    wordy: true,
    legend: "names",
    marks: [],
    search: "Search for a name, such as tvm.nd.array or T.block",
    without: ["suite", "outcome", "frontend", "target", "changed", "builds"],
    empty: [
      "No such name is listed. ",
      code("tvm-matrix api NAME"),
      " knows every alias, and suggests the nearest names.",
    ],
    head: (row) => rowHead(linkTo({ q: row.name, build: "", side: "" }), row.name, nameStory(row, table, chosen)),
    cell: nameCell,
  };
}
