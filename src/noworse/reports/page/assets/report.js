function unpacked(id) {
  const text = atob(byId(id).textContent);
  const bytes = new Uint8Array(text.length);
  for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")));
}

const cases = byId("cases") && new CaseList(await unpacked("data").json());
const candidates = all("#candidates button");

function showPlace() {
  const place = address();
  const chosen = candidates.find((button) => button.value === place.candidate) ?? candidates[0];
  const arm = Number(chosen?.dataset.number ?? document.querySelector("[data-arm]")?.dataset.arm ?? 0);
  for (const part of all("[data-arm]")) part.hidden = Number(part.dataset.arm) !== arm;
  for (const button of candidates) button.ariaPressed = button === chosen;
  all(".forest:not(:has(.tick))").filter((forest) => forest.offsetParent).forEach(drawForest);
  cases?.show(arm, place);
}

for (const button of candidates) button.onclick = () => go({ candidate: button.value });
for (const opener of all(".forest tbody, .found-group button")) {
  opener.onclick = (event) => {
    const { slice, metric } = event.target.closest("[data-slice]").dataset;
    goToCases({ slice, metric: byId("metric").hidden ? "" : metric, filter: "", search: "" });
  };
}
for (const button of all(".unfold")) {
  button.onclick = () => {
    const rows = all("tr[hidden]", button.previousElementSibling);
    for (const row of rows) row.hidden = false;
    rows[0]?.querySelector("button").focus();
    drawForest(button.previousElementSibling);
    button.remove();
  };
}
for (const removed of all(".diff :not(.removed) + .removed:has(+ .added), .diff .removed:first-child:has(+ .added)")) {
  const added = removed.nextElementSibling;
  const [was, now] = marked(removed.textContent, added.textContent);
  removed.replaceChildren(...was);
  added.replaceChildren(...now);
}

window.onpopstate = showPlace;
showPlace();
drawCharts();
if (cases && Object.keys(address()).some((part) => part !== "candidate")) revealCases();
