import { filesOf } from "./files.js";
import { byId, dealt, deciding, element, isSourceShown, onSourceToggled, openDialog, post, showFault, showLast, step } from "./parts.js";

const ASK_EVERY_MS = 1000;
const IDLE_AFTER_MS = 120_000;
const TIME_TO_UNDO_MS = 4000;
const PIXELS_A_CHARACTER = 9;
const tab = crypto.randomUUID();
// Kept over a reload, so that undo is too.
const given = JSON.parse(sessionStorage.getItem(location.pathname) ?? "[]");
let card, showing, ending, trouble;
let lastActive = Date.now();

const held = () => (card ? [card.row, card.metric] : null);
const textOf = (answer) => answer.pieces.map(([text]) => text).join("");

function titled([title, text]) {
  const body = element("p", { className: "text", dir: "auto" }, text);
  return element("div", {}, element("h3", { className: "label" }, title), body);
}

function withMarks(answer) {
  const pieces = answer.pieces.map(([text, differs]) => (differs ? element("mark", {}, text) : text));
  return element("span", { className: answer.is_json ? "text json" : "text", dir: "auto" }, ...pieces);
}

// The server has escaped the answer's own HTML. A link is spelt out, since a click picks the answer.
function rendered(innerHTML) {
  const body = element("div", { className: "markdown", dir: "auto", innerHTML });
  for (const link of body.querySelectorAll("a")) {
    link.replaceWith(...link.childNodes, element("span", { className: "faint" }, ` (${link.getAttribute("href")})`));
  }
  return body;
}

function answerButton(answer, index) {
  const text = card.html.length && !isSourceShown() ? rendered(card.html[index]) : withMarks(answer);
  const button = element("button", { className: "card" }, element("kbd", {}, `${index + 1}`), text);
  button.dataset.key = index + 1;
  button.onclick = deciding(() => give({ choice: index }, answer.is_json ? `Answer ${index + 1}` : textOf(answer)));
  return button;
}

const showAnswers = () => byId("answers").replaceChildren(...card.answers.map(answerButton));

function showCard(namesField) {
  const count = card.answers.length;
  const what = namesField ? `answer for ${card.metric}` : "answer";
  byId("turns").replaceChildren(...card.turns.map(titled));
  byId("turns").scrollTop = byId("turns").scrollHeight;
  byId("question").textContent = card.question;
  byId("further").replaceChildren(...card.further.map(titled));
  byId("more").hidden = !card.further.length;
  const isPreference = card.criteria !== null;
  const asked = isPreference ? "better" : "right";
  byId("ask").textContent = count > 1 ? `Which ${what} is ${asked}?` : `Pick this ${what} if it is right.`;
  Object.assign(byId("criteria"), { textContent: card.criteria, hidden: !card.criteria });
  byId("none").hidden = byId("type").hidden = isPreference;
  byId("as-source").hidden = !card.html.length;
  showAnswers();
  byId("all").hidden = count < 2;
  byId("all").lastChild.textContent = isPreference ? "Both alike" : count > 2 ? "All" : "Both";
  byId("none").lastChild.textContent = { 1: "It is wrong", 2: "Neither" }[count] ?? "None";
}

function show(view) {
  sessionStorage.setItem(location.pathname, JSON.stringify(given));
  showLast(given.at(-1)?.words);
  if (!view.verdict) {
    Object.assign(byId("progress"), { max: view.labelled + view.left, value: view.labelled });
    const parts = [`${view.labelled} labelled`, view.left && `about ${view.left} left`, view.by];
    const count = parts.filter(Boolean).join(" · ");
    if (byId("count").textContent !== count) byId("count").textContent = count;
  }
  card = view.card;
  const part = view.verdict ? "ended" : view.settled ? "settled" : card ? "item" : "waiting";
  if (showing === (showing = `${part} ${held()} ${card?.rival}`)) return;
  openDialog()?.close();
  for (const id of ["item", "waiting", "settled", "ended"]) byId(id).hidden = id !== part;
  byId("choices").hidden = !card;
  if (card) showCard(view.names_field);
  byId("files").replaceChildren(filesOf(view.files ?? [], view.urls));
  clearTimeout(ending);
  if (view.settled) ending = setTimeout(() => step(finish), TIME_TO_UNDO_MS);
  if (view.verdict) {
    Object.assign(byId("verdict"), { textContent: view.verdict.word, className: view.verdict.word });
    const [headline, ...rest] = view.verdict.screen.trim().split("\n\n");
    byId("headline").textContent = headline.replace(/^[A-Z]+ +/, "");
    byId("screen").textContent = rest.join("\n\n");
    byId("controls").hidden = true;
  }
  dealt();
}

const hasEnded = () => !byId("ended").hidden;
let changes = 0;

async function change(path, body) {
  changes += 1;
  try {
    return await post(path, { tab, ...body });
  } finally {
    changes += 1;
  }
}

async function give(label, words) {
  const about = { held: held(), words: `Saved “${words}” for: ${card.question}`.slice(0, 300) };
  const view = await change("label", { held: held(), rival: card.rival, ...label });
  if (view.doubt) return showDoubt(view.doubt);
  given.push({ ...about, receipt: view.receipt });
  show(view);
}

async function undo() {
  if (!given.length) return;
  const view = await change("undo", given.at(-1));
  given.pop();
  show(view);
}

async function finish() {
  const columns = Math.floor(byId("settled").clientWidth / PIXELS_A_CHARACTER);
  if (!byId("settled").hidden) show(await change("finish", { columns }));
}

function showDoubt(words) {
  byId("doubt").textContent = words;
  byId("insist").hidden = !words;
}

async function startTyping() {
  byId("typed").value = "";
  showDoubt("");
  byId("typing").showModal();
  const known = await (await fetch("known")).json();
  byId("known").replaceChildren(...(known[card?.metric] ?? []).map((value) => element("option", { value })));
}

function saveTyped(isSure) {
  const text = byId("typed").value.trim();
  if (text) return give({ choice: "typed", text, is_sure: isSure }, text);
}

// It renews the lease, and shows what others have done. A reply that a label overtook is dropped.
async function keepUp() {
  if (hasEnded()) return;
  const before = changes;
  try {
    const view = await post("state", { tab, held: held(), is_idle: Date.now() - lastActive > IDLE_AFTER_MS });
    const isBusy = changes !== before || changes % 2 || (openDialog() && !view.verdict);
    if (!isBusy) show(view);
    if (byId("fault").textContent === trouble) byId("fault").hidden = true;
  } catch (error) {
    const isGone = error instanceof TypeError;
    if (byId("fault").hidden && !hasEnded()) {
      trouble = isGone ? "`noworse label` has ended: see the terminal. Every saved label is kept." : error.message;
      showFault(trouble);
    }
  }
  setTimeout(keepUp, ASK_EVERY_MS);
}

for (const choice of ["all", "none", "skip"]) {
  byId(choice).onclick = deciding(() => give({ choice }, byId(choice).lastChild.textContent));
}
onSourceToggled(showAnswers);
byId("type").onclick = deciding(startTyping);
byId("keep").onclick = deciding(() => saveTyped(false));
byId("insist").onclick = deciding(() => saveTyped(true));
byId("undo").onclick = (event) => event.detail > 1 || step(undo);
byId("finish").onclick = deciding(finish);
byId("typed").oninput = () => showDoubt("");
byId("typed").onkeydown = (event) => {
  if (event.key === "Enter" && !event.isComposing && !event.repeat) step(() => openDialog() && saveTyped(false));
};
for (const kind of ["keydown", "pointermove", "pointerdown", "wheel"]) {
  addEventListener(kind, () => (lastActive = Date.now()), { passive: true });
}
addEventListener("pagehide", () => hasEnded() || navigator.sendBeacon("leave", JSON.stringify({ tab })));
keepUp();
