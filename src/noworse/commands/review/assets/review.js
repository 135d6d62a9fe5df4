import { filesOf } from "./files.js";
import { byId, dealt, deciding, element, isSourceShown, onSourceToggled, post, showLast, step } from "./parts.js";

const { by, words, grades, notice, items } = await (await fetch("state")).json();
let at = Math.max(items.findIndex((item) => !item.grade), 0);
const given = [];

async function save(change, index = at) {
  Object.assign(items[index], await post("grade", { index, ...change }));
}

const ungraded = () => items.filter((item) => !item.grade).length;

function section([title, texts]) {
  const line = (tag, text) => element(tag, { className: "text", dir: "auto" }, text);
  const body = texts.length > 1 ? element("ul", {}, ...texts.map((text) => line("li", text))) : line("p", texts[0]);
  return element("div", {}, element("h2", { className: "label" }, title), body);
}

async function showFiles(index) {
  const { files, urls } = await (await fetch(`files/${index}`)).json();
  if (index === at) byId("files").replaceChildren(filesOf(files, urls));
}

function showAnswer() {
  const { card, html } = items[at];
  const asSource = isSourceShown();
  byId("answer").classList.toggle("text", asSource);
  // The server has escaped all of the answer's own HTML.
  byId("answer")[asSource ? "textContent" : "innerHTML"] = asSource ? card.answer : html;
}

function show(index) {
  at = Math.min(Math.max(index, 0), items.length - 1);
  const { card, against, grade, dispute } = items[at];
  const done = items.length - ungraded();
  Object.assign(byId("progress"), { max: items.length, value: done });
  byId("count").textContent = `Answer ${at + 1} of ${items.length} · ${done} graded`;
  byId("files").replaceChildren();
  if (card.files) showFiles(at);
  byId("question").textContent = card.question;
  byId("further").textContent = card.further_inputs.join("\n");
  showAnswer();
  byId("against").replaceChildren(...against.map(section));
  byId("against").hidden = !against.length;
  Object.assign(byId("disputed"), { hidden: !dispute, textContent: `You disputed this label: ${dispute}` });
  for (const button of byId("grades").children) button.ariaPressed = button.value === grade;
  showLast(given.at(-1)?.words);
  dealt();
}

async function give(grade) {
  const before = items[at].grade;
  const wasOpen = !before;
  const wasLast = at === items.length - 1;
  await save({ grade });
  given.push({ index: at, before, words: `Saved “${words[grade]}” for answer ${at + 1}` });
  const later = items.findIndex((item, index) => index > at && !item.grade);
  const next = later < 0 ? items.findIndex((item) => !item.grade) : later;
  show(wasOpen && next >= 0 ? next : at + 1);
  if (next < 0 && (wasOpen || wasLast)) offerToFinish();
}

async function undo() {
  if (!given.length) return;
  const { index, before } = given.at(-1);
  await save({ grade: before }, index);
  given.pop();
  show(index);
}

function offerToFinish() {
  const left = ungraded() ? `${ungraded()} of ${items.length} answers have no grade yet.` : "Every answer is graded.";
  byId("left").textContent = `${left} Finishing records the grades, and names the arms in the terminal.`;
  byId("finishing").showModal();
}

byId("ask").textContent = words.ask;
byId("by").textContent = by ? `as ${by}` : "with no name (see --by)";
Object.assign(byId("notice"), { hidden: !notice, textContent: notice });
onSourceToggled(showAnswer);
grades.forEach((grade, index) => {
  const button = element("button", { value: grade }, element("kbd", {}, `${index + 1}`), words[grade]);
  button.dataset.key = index + 1;
  button.onclick = deciding(() => give(grade));
  byId("grades").append(button);
});
byId("undo").onclick = (event) => event.detail > 1 || step(undo);
byId("back").onclick = () => step(() => show(at - 1));
byId("next").onclick = () => step(() => show(at + 1));
byId("finish").onclick = () => step(offerToFinish);
byId("dispute").onclick = () =>
  step(() => {
    byId("reason").value = items[at].dispute ?? "";
    byId("disputing").showModal();
  });
byId("keep").onclick = () =>
  step(async () => {
    await save({ dispute: byId("reason").value.trim() || null });
    byId("disputing").close();
    show(at);
  });
byId("reason").onkeydown = (event) => {
  if (event.key === "Enter" && !event.shiftKey && !event.isComposing) {
    event.preventDefault();
    byId("keep").click();
  }
};
byId("unblind").onclick = () =>
  step(async () => {
    byId("finishing").close();
    const { recorded } = await post("finish");
    byId("outcome").textContent = recorded
      ? "Your review is recorded. The terminal now shows which arm gave which answers."
      : "You gave no new grade, so nothing was recorded.";
    byId("count").textContent = `${items.length - ungraded()} graded`;
    byId("item").hidden = byId("controls").hidden = true;
    byId("ended").hidden = false;
  });
show(at);
