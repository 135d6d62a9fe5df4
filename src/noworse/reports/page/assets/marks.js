const byId = (id) => document.getElementById(id);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children.filter((child) => child != null && child !== false));
  return made;
}

const WORDS = new Intl.Segmenter(undefined, { granularity: "word" });
const MOST_CELLS = 2_000_000;

// Both texts as nodes, with the words outside their longest common subsequence marked.
function marked(before, after) {
  const [a, b] = [before, after].map((text) => Array.from(WORDS.segment(text), (part) => part.segment));
  if (a.length * b.length > MOST_CELLS) return [[before], [after]];
  const common = Array.from({ length: a.length + 1 }, () => new Uint16Array(b.length + 1));
  for (let i = a.length - 1; i >= 0; i--) {
    for (let j = b.length - 1; j >= 0; j--) {
      common[i][j] = a[i] === b[j] ? common[i + 1][j + 1] + 1 : Math.max(common[i + 1][j], common[i][j + 1]);
    }
  }
  const [keptA, keptB] = [new Set(), new Set()];
  for (let i = 0, j = 0; i < a.length && j < b.length; ) {
    if (a[i] === b[j]) keptA.add(i++), keptB.add(j++);
    else if (common[i + 1][j] >= common[i][j + 1]) i++;
    else j++;
  }
  if (![...keptA].some((index) => a[index].trim())) return [[before], [after]];
  return [runs(a, keptA, "del"), runs(b, keptB, "ins")];
}

function runs(words, kept, tag) {
  const nodes = [];
  words.forEach((word, index) => {
    const isGap = !word.trim() && index > 0 && !kept.has(index - 1) && !kept.has(index + 1);
    if (kept.has(index) && !isGap) nodes.push(word);
    else if (nodes.at(-1) instanceof Element) nodes.at(-1).append(word);
    else nodes.push(element(tag, "", word));
  });
  return nodes;
}
