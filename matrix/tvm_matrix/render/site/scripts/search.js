// The search box: which cases have all its words, and which come first.

const searchWords = () => state.q.toLowerCase().split(/\s+/).filter(Boolean);
const OPERATOR_WORDS = new Set(DATA.operators.map((name) => name.toLowerCase()));

function wordTest(word, columns) {
  const [, suite] = word.match(/^#?suite=(.+)$/) ?? [];
  if (suite) return (item) => inSuite(item, suite);
  const [, number] = word.match(/^[\w./-]*#(\d+)$/) ?? [];
  if (number) {
    const mention = new RegExp(`(#|/issues/|/pull/)${number}\\b`);
    return (item) => [item.report ?? "", item.title, ...item.tags].some((text) => mention.test(text));
  }
  for (const look of LOOKS) look.lower ??= look.message.toLowerCase();
  // "conv" means the operator, and not every message that says "Converting".
  const whole = OPERATOR_WORDS.has(word) && /^\w+$/.test(word) && new RegExp(`(?<![a-z])${word}(?![a-z])`);
  const inMessage = LOOKS.map(({ lower }) => (whole ? whole.test(lower) : lower.includes(word)));
  return (item) => textOf(item).includes(word) || inSomeColumn(item, columns, (at) => inMessage[CELLS[at]]);
}

function textOf(item) {
  item.text ??= [item.id, item.title, item.report, ...item.tags, ...item.operators].join("\n").toLowerCase();
  return item.text;
}

// Lower is better: for "conv", Conv stands before ConvTranspose, and that before QLinearConv.
function nameRank(name, word) {
  const lower = name.toLowerCase();
  return lower === word ? 0 : lower.startsWith(word) ? 1 : lower.includes(word) ? 2 : 3;
}

// A case that has the word only in a message comes last.
function caseRank(item, word) {
  const own = nameRank(item.operator ?? "", word);
  return own < 3 ? own : textOf(item).includes(word) ? 3 : 4;
}

function byRank(items, rankOf) {
  const words = searchWords();
  if (!words.length) return items;
  const groups = groupBy(items, (item) => words.reduce((sum, word) => sum + rankOf(item, word), 0));
  return [...groups].sort(([a], [b]) => a - b).flatMap(([, group]) => group);
}

function searched(items, columns) {
  const tests = searchWords().map((word) => wordTest(word, columns));
  return byRank(
    items.filter((item) => tests.every((test) => test(item))),
    caseRank,
  );
}
