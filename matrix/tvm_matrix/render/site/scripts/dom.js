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
  append(element, children);
  return element;
}

// A filter builds thousands of elements, and flattening each one's children first takes longer.
function append(element, child) {
  if (Array.isArray(child)) for (const part of child) append(element, part);
  else if (isPresent(child)) element.append(child);
}

function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(isPresent));
  return element;
}

const button = (text, click, attributes = {}) => el("button", { type: "button", click, ...attributes }, text);
const link = (href, ...content) => el("a", { href }, content);
const code = (text) => el("code", {}, text);
const notice = (...content) => el("p", { class: "notice" }, content);
const quiet = (...content) => el("p", { class: "quiet" }, content);
const block = (text) => el("pre", { tabindex: 0 }, text);
const chip = (kind, text) => el("span", { class: `event ${kind}` }, text);
const figure = new Intl.NumberFormat("en").format;
const countOf = (number, noun) => `${figure(number)} ${noun}${number === 1 ? "" : "s"}`;

// Only none is 0%, and only all is 100%.
function percent(part, whole) {
  const rounded = Math.round((100 * part) / whole);
  if (rounded === 0 && part) return "<1%";
  return rounded === 100 && part < whole ? ">99%" : `${rounded}%`;
}

// The page's security policy allows no style attribute.
function styled(element, properties) {
  for (const name in properties) element.style.setProperty(name, properties[name]);
  return element;
}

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

// Fills an element anew, and leaves the focus on the control that takes the old one's place.
function keepingFocus(element, content) {
  const controls = () => [...element.querySelectorAll("button, select, input")];
  const focused = controls().indexOf(document.activeElement);
  fill(element, content);
  controls()[focused]?.focus({ preventScroll: true });
}

// Scrolls a strip sideways, and never the page, until the match is in sight.
function revealIn(strip, selector) {
  const wanted = strip.querySelector(selector)?.getBoundingClientRect();
  if (!wanted) return;
  const { left, right } = strip.getBoundingClientRect();
  strip.scrollLeft += Math.max(0, wanted.right + 28 - right) + Math.min(0, wanted.left - 28 - left);
}
