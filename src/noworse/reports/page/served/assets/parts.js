// What the pages of `review` and `label` share.

const TIME_TO_SEE_MS = 350;
let seeing;
let steps = Promise.resolve();

export const byId = (id) => document.getElementById(id);
export const openDialog = () => document.querySelector("dialog[open]");

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export async function post(path, body) {
  const response = await fetch(path, { method: "POST", body: JSON.stringify(body ?? null) });
  if (!response.ok) throw new Error(await response.text());
  return response.status === 204 ? null : response.json();
}

// One after another. A failure is shown beside the buttons, or in the open dialog.
export function step(action) {
  steps = steps.then(async () => {
    try {
      await action();
      byId("fault").hidden = true;
    } catch (error) {
      const resume = `The server is gone. Run the same \`noworse ${document.body.dataset.command}\` command again to resume.`;
      showFault(`That was not saved. ${error instanceof TypeError ? resume : error.message}`);
    }
  });
  return steps;
}

export function showFault(textContent) {
  (openDialog() ?? byId("controls")).prepend(Object.assign(byId("fault"), { hidden: false, textContent }));
}

// Call it when another card is shown. Nothing can be decided until there was time to see it.
export function dealt() {
  const main = document.querySelector("main");
  document.body.classList.remove("ready");
  clearTimeout(seeing);
  seeing = setTimeout(() => document.body.classList.add("ready"), TIME_TO_SEE_MS);
  main.scrollTo(0, 0);
  // With the focus off the buttons, the space bar scrolls.
  main.focus();
}

// A handler for a button that decides the card in view: once, and never by a double click.
export function deciding(action) {
  return async (event) => {
    const { classList } = document.body;
    if (!openDialog()) document.querySelector("main").focus();
    if (event.detail > 1 || !classList.contains("ready") || classList.contains("saving")) return;
    classList.add("saving");
    await step(action);
    classList.remove("saving");
  };
}

export const isSourceShown = () => byId("as-source").ariaPressed === "true";

export function onSourceToggled(showAnswers) {
  byId("as-source").onclick = () => {
    byId("as-source").ariaPressed = !isSourceShown();
    showAnswers();
    document.querySelector("main").focus();
  };
}

export function showLast(words) {
  byId("last").textContent = words ?? "";
  byId("undo").disabled = !words;
}

// A button's key is its `data-key`.
document.addEventListener("keydown", (event) => {
  if (event.repeat && event.key === "Enter") event.preventDefault();
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat || openDialog()) return;
  const buttons = [...document.querySelectorAll("[data-key]")];
  const button = buttons.find((one) => one.dataset.key === event.key.toLowerCase() && one.offsetParent);
  if (button) {
    event.preventDefault();
    button.click();
  }
});
for (const button of document.querySelectorAll(".cancel")) button.onclick = () => button.closest("dialog").close();
for (const dialog of document.querySelectorAll("dialog")) {
  dialog.onclose = () => {
    byId("controls").prepend(byId("fault"));
    document.querySelector("main").focus();
  };
}
