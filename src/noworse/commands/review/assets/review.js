const byId = (id) => document.getElementById(id);

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const { metric, grades, items } = await (await fetch("state")).json();
const words = wording();
let at = Math.max(items.findIndex((item) => !item.grade), 0);
let steps = Promise.resolve();

function wording() {
  if (grades.includes("partial")) {
    const ask = metric === "correctness" ? "Is the answer correct?" : `Grade its ${metric}:`;
    return { ask, correct: "Correct", partial: "Partial", incorrect: "Incorrect" };
  }
  return metric === "faithfulness"
    ? { ask: "Does the context support every claim?", correct: "Faithful", incorrect: "Unfaithful" }
    : { ask: "Does the answer meet the rubric?", correct: "Pass", incorrect: "Fail" };
}

// One after another, so that keys pressed quickly each reach the answer that they were meant for.
function step(action) {
  steps = steps.then(async () => {
    try {
      await action();
      byId("fault").hidden = true;
    } catch (error) {
      const cause = error instanceof TypeError ? "Run `noworse review` again to resume." : error.message;
      Object.assign(byId("fault"), { hidden: false, textContent: `That was not saved. ${cause}` });
    }
  });
}

async function post(path, body) {
  const response = await fetch(path, { method: "POST", body: JSON.stringify(body ?? null) });
  if (!response.ok) throw new Error(await response.text());
}

async function save(change) {
  const { grade, dispute } = { ...items[at], ...change };
  await post("grade", { index: at, grade, dispute });
  Object.assign(items[at], change);
}

const ungraded = () => items.filter((item) => !item.grade).length;

function section([title, texts]) {
  const line = (tag, text) => element(tag, { className: "text", dir: "auto" }, text);
  const body = texts.length > 1 ? element("ul", {}, ...texts.map((text) => line("li", text))) : line("p", texts[0]);
  return element("div", {}, element("h2", { className: "label" }, title), body);
}

function show(index) {
  at = Math.min(Math.max(index, 0), items.length - 1);
  const { card, grade, dispute } = items[at];
  const done = items.length - ungraded();
  Object.assign(byId("progress"), { max: items.length, value: done });
  byId("count").textContent = `Answer ${at + 1} of ${items.length} · ${done} graded`;
  byId("question").textContent = card.question;
  byId("further").textContent = card.further_inputs.join("\n");
  byId("answer").textContent = card.answer;
  byId("against").replaceChildren(...card.against.map(section));
  byId("against").hidden = !card.against.length;
  Object.assign(byId("disputed"), { hidden: !dispute, textContent: `You disputed this label: ${dispute}` });
  for (const button of byId("grades").children) button.ariaPressed = button.value === grade;
  scrollTo(0, 0);
}

async function give(grade) {
  if (document.querySelector("dialog[open]")) return;
  const wasOpen = !items[at].grade;
  await save({ grade });
  const later = items.findIndex((item, index) => index > at && !item.grade);
  const next = later < 0 ? items.findIndex((item) => !item.grade) : later;
  show(wasOpen && next >= 0 ? next : at + 1);
  if (wasOpen && next < 0) offerToFinish();
}

function offerToFinish() {
  const left = ungraded() ? `${ungraded()} of ${items.length} answers have no grade yet.` : "Every answer is graded.";
  byId("left").textContent = `${left} Finishing records the grades, and names the arms in the terminal.`;
  byId("finishing").showModal();
}

byId("ask").textContent = words.ask;
const keys = { ArrowLeft: byId("back"), ArrowRight: byId("next"), d: byId("dispute"), f: byId("finish") };
grades.forEach((grade, index) => {
  const button = element("button", { value: grade }, element("kbd", {}, `${index + 1}`), words[grade]);
  button.onclick = () => step(() => give(grade));
  byId("grades").append((keys[index + 1] = button));
});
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
    byId("disputing").close();
    await save({ dispute: byId("reason").value.trim() || null });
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
    await post("finish");
    byId("item").hidden = byId("controls").hidden = true;
    byId("ended").hidden = false;
    document.onkeydown = null;
  });
for (const button of document.querySelectorAll(".cancel")) button.onclick = () => button.closest("dialog").close();

document.onkeydown = (event) => {
  const button = keys[event.key] ?? keys[event.key.toLowerCase()];
  const isPlain = !(event.ctrlKey || event.metaKey || event.altKey || event.repeat);
  if (button && isPlain && !event.target.closest("dialog") && !document.querySelector("dialog[open]")) {
    event.preventDefault();
    button.click();
  }
};
show(at);
