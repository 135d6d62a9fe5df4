const cases = new CaseList(await unpacked("data").json());

function choose(arm) {
  for (const part of all("[data-arm]")) part.hidden = Number(part.dataset.arm) !== arm;
  for (const button of all("#candidates button")) button.ariaPressed = Number(button.value) === arm;
  cases.arm = arm;
  cases.show();
  drawCharts();
}

for (const button of all("#candidates button")) button.onclick = () => choose(Number(button.value));
for (const opener of all(".forest tbody, .found-group button")) {
  opener.onclick = (event) => {
    const { slice, metric } = event.target.closest("[data-slice]").dataset;
    byId("slice").value = slice;
    byId("metric").value = byId("metric").hidden ? "" : metric;
    byId("search").value = cases.filter = "";
    cases.show();
    byId("cases").scrollIntoView();
    byId("cases").querySelector("h2").focus({ preventScroll: true });
  };
}
for (const button of all(".unfold")) {
  button.onclick = () => {
    const rows = all("tr[hidden]", button.previousElementSibling);
    for (const row of rows) row.hidden = false;
    rows[0]?.querySelector("button").focus();
    button.remove();
    drawCharts();
  };
}
for (const removed of all(".diff :not(.removed) + .removed:has(+ .added), .diff .removed:first-child:has(+ .added)")) {
  const added = removed.nextElementSibling;
  const [was, now] = marked(removed.textContent, added.textContent);
  removed.replaceChildren(...was);
  added.replaceChildren(...now);
}

choose(Number(document.querySelector("[data-arm]")?.dataset.arm ?? 0));

// The charts come last, so that the cases can be read while the library loads.
await loadCharts();
