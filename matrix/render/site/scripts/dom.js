// Builds elements. Text only ever becomes text nodes, never markup.

const byId = (id) => document.getElementById(id);
const all = (selector) => [...document.querySelectorAll(selector)];
const isPresent = (value) => value !== null && value !== undefined && value !== false && value !== "";

function el(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const name in attributes) {
    const value = attributes[name];
    if (typeof value === "function") element.addEventListener(name, value);
    else if (isPresent(value)) element.setAttribute(name, value);
  }
  return fill(element, children);
}

function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(isPresent));
  return element;
}

const button = (text, click, attributes = {}) => el("button", { type: "button", click, ...attributes }, text);
const countOf = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

function select(label, options, value, choose) {
  const items = options.map(([key, text]) => new Option(text, key));
  const control = el("select", { "aria-label": label, change: () => choose(control.value) }, items);
  control.value = value;
  return control;
}

function webLink(address) {
  if (!/^https?:\/\//i.test(address)) return el("span", {}, address);
  const issue = address.match(/^https:\/\/github\.com\/([\w.-]+\/[\w.-]+)\/(?:issues|pull)\/(\d+)$/);
  return el("a", { href: address, rel: "noopener noreferrer" }, issue ? `${issue[1]}#${issue[2]}` : address);
}

function copyButton(label, text) {
  const control = button(label, async () => {
    try {
      await navigator.clipboard.writeText(text);
      control.textContent = "Copied";
    } catch {
      prompt("The browser gave no access to the clipboard. Copy this:", text);
    }
  });
  return control;
}

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (groups.has(key)) groups.get(key).push(item);
    else groups.set(key, [item]);
  }
  return groups;
}
