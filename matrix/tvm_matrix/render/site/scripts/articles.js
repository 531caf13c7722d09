// What the views that are not the table share. articles.py gives their data.

const articleData = new Map();

function dataOf(name) {
  if (!articleData.has(name)) articleData.set(name, unpack(`article-${name}`));
  return articleData.get(name);
}

const heading = (title, ...about) => el("div", { class: "heading" }, el("h2", {}, title), quiet(about));

function howToGet(title, about, command) {
  return el("div", { class: "card absent" }, el("h2", {}, title), quiet(about), commandBox(command));
}

// A row of links, of which one is current.
function strip(label, choices, current, change) {
  const item = ([key, text]) => el("a", { href: linkTo(change(key)), "aria-current": key === current && "true" }, text);
  return el("nav", { class: "strip", "aria-label": label }, choices.map(item));
}
