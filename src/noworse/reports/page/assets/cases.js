const OUTCOMES = {
  broke: "✗ broke",
  fixed: "✓ fixed",
  both_right: "still right",
  both_wrong: "still wrong",
  same_score: "same score",
  missing: "… missing",
  skipped: "not asked",
  unlabelled: "? not labelled",
  agreed: "same answer",
  tied: "tie",
  split: "? the orders disagree",
  right: "✓ right",
  wrong: "✗ wrong",
  partial: "partly right",
};
const isOneOf = (...outcomes) => (row) => outcomes.includes(row.outcome);
const PAIRED_FILTERS = {
  Broke: isOneOf("broke"),
  Steady: (row) => row.steadiness === "steady",
  Flaky: (row) => row.steadiness === "flaky",
  Fixed: isOneOf("fixed"),
  "Still wrong": isOneOf("both_wrong"),
  Tied: isOneOf("tied"),
  "Orders disagree": isOneOf("split"),
  "Not labelled": isOneOf("unlabelled"),
};
const OTHER_FILTERS = { Missing: isOneOf("missing"), Flipped: (row) => row.flips, All: () => true };
const ONLY_IF_ANY = ["Steady", "Flaky", "Flipped", "Tied", "Orders disagree", "Not labelled"];
const SEARCHED = ["id", "text", "gold", "baseline_answer", "candidate_answer", "baseline_reason", "candidate_reason"];
const CASES_AT_A_TIME = 6;
const LONG_TEXT = 500;
const folded = (text) => text.normalize("NFKC").toLowerCase();

class CaseList {
  constructor({ arms, urls, rows, slices }) {
    const names = Object.keys(rows);
    this.rows = rows.id.map((_, index) => {
      const row = {};
      for (const name of names) row[name] = rows[name][index];
      return row;
    });
    Object.assign(this, { arms, urls, slices, arm: 0, filter: "" });
    byId("slice").onchange = byId("metric").onchange = byId("search").oninput = () => this.show();
    byId("more").onclick = () => this.more(CASES_AT_A_TIME * 5)?.focus();
  }

  // The filter that the reader chose is kept; without one, the first that has any case is taken.
  show() {
    const members = this.slices[byId("slice").value];
    const inSlice = members && new Set(members);
    const [metric, sought] = [byId("metric").value, folded(byId("search").value.trim())];
    const rows = this.rows.filter(
      (row) =>
        row.arm === this.arm &&
        (!inSlice || inSlice.has(row.case)) &&
        (!metric || row.metric === metric) &&
        (!sought || (row.words ??= folded(SEARCHED.map((name) => row[name] ?? "").join("\n"))).includes(sought)),
    );
    const filters = { ...(this.arm ? PAIRED_FILTERS : { Wrong: isOneOf("wrong", "partial") }), ...OTHER_FILTERS };
    const found = Object.fromEntries(Object.entries(filters).map(([name, fits]) => [name, rows.filter(fits)]));
    const chosen = this.filter || (sought ? "All" : (Object.keys(found).find((name) => found[name].length) ?? "All"));
    const offered = Object.keys(found).filter((name) => !ONLY_IF_ANY.includes(name) || found[name].length || name === chosen);
    byId("filters").replaceChildren(...offered.map((name) => this.button(name, found[name].length, name === chosen)));
    this.found = found[chosen];
    byId("list").replaceChildren();
    this.more(CASES_AT_A_TIME);
  }

  button(name, count, isChosen) {
    const button = element("button", "", `${name} ${count.toLocaleString("en")}`);
    button.ariaPressed = isChosen;
    button.onclick = () => {
      this.filter = name;
      this.show();
      byId("filters").querySelector("[aria-pressed=true]").focus();
    };
    return button;
  }

  more(count) {
    const start = byId("list").children.length;
    const added = this.found.slice(start, start + count).map((row) => this.article(row));
    byId("list").append(...added);
    const [shown, total] = [start + added.length, this.found.length];
    byId("found").textContent = total ? `Showing ${shown} of ${total.toLocaleString("en")}.` : "No case fits.";
    byId("more").hidden = shown === total;
    return added[0];
  }

  article(row) {
    const { baseline_answer: before, candidate_answer: after } = row;
    const isAsked = row.outcome !== "skipped";
    const [was, now] = before && after ? marked(before, after) : [[before], [after]];
    const names = [this.arms[0], this.arms[this.arm]].slice(-row.trajectories?.sides.length);
    const article = element(
      "article",
      "",
      element(
        "p",
        "about",
        element("span", `badge ${row.outcome}`, OUTCOMES[row.outcome]),
        row.steadiness && element("span", "", row.steadiness),
        element("b", "", row.id),
        !byId("metric").hidden && element("span", "", row.metric),
        element("span", "faint", row.slices),
      ),
      filesOf(row.files, this.urls),
      row.text ? passage([row.text]) : null,
      element(
        "div",
        "sides",
        row.gold ? side("Expected", [row.gold]) : null,
        this.arm > 0 && side(scored(this.arms[0], row.baseline_score, row), was, isAsked && row.baseline_reason),
        side(scored(this.arms[this.arm], row.candidate_score, row), now, isAsked && row.candidate_reason),
      ),
      row.trajectories && trajectories(row.trajectories, names, row === this.found[0]),
      row.flips && element("p", "faint small text", `In each order of the options: ${row.flips}`),
    );
    article.tabIndex = -1;
    return article;
  }
}

function scored(arm, score, { outcome }) {
  // On unlabelled cases, only the change is known.
  if (score === null && !["missing", "skipped"].includes(outcome)) return arm;
  return `${arm} · ${{ null: "no score", 0: "wrong", 1: "right" }[score] ?? `scored ${score.toFixed(2)}`}`;
}

function passage(nodes) {
  const made = element("p", "text", ...nodes);
  made.dir = "auto";
  if (made.textContent.length > LONG_TEXT) Object.assign(made, { className: "text long", tabIndex: 0 });
  return made;
}

function side(title, nodes, reason) {
  return element("div", "side", element("p", "label", title), passage(nodes), reason && element("p", "faint small text", reason));
}
