// The reader's place lives in the address, so that reload, Back and a sent link all return to it.
const address = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

function linkTo(changes) {
  const parts = Object.entries({ ...address(), case: "", ...changes }).filter(([, value]) => value);
  return `#${new URLSearchParams(parts)}`;
}

function go(changes, { isNewStep = true } = {}) {
  history[isNewStep ? "pushState" : "replaceState"](null, "", linkTo(changes));
  showPlace();
}

function goToCases(changes) {
  go(changes);
  revealCases();
}

function revealCases() {
  byId("cases").scrollIntoView();
  byId("cases").querySelector("h2").focus({ preventScroll: true });
}
