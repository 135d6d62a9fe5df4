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
const SINGLE_FILTERS = { Wrong: isOneOf("wrong", "partial") };
const OTHER_FILTERS = { Missing: isOneOf("missing"), Flipped: (row) => row.flips };
const EVEN_IF_NONE = ["Broke", "Fixed", "Wrong", "Missing"];
const LEFT_OUT_PAST_THE_LIMIT = ["Still wrong", "Tied"];
const SEARCHED = ["id", "slices", "text", "gold", "baseline_answer", "candidate_answer", "baseline_reason", "candidate_reason"];
const CASES_AT_A_TIME = 6;
const LONG_TEXT = 500;
const folded = (text) => text.normalize("NFKC").toLowerCase();
const whole = (count) => count.toLocaleString("en");

// Every word, in any order. Words in quotes must stand together.
function searchFor(query) {
  const terms = Array.from(folded(query).matchAll(/"([^"]+)"|[^\s"]+/g), ([word, phrase]) => phrase ?? word);
  const wordsOf = (row) => (row.words ??= folded(SEARCHED.map((name) => row[name] ?? "").join("\n")));
  return (row) => terms.every((term) => wordsOf(row).includes(term));
}

// An address may name what this page lacks.
function select(id, value) {
  byId(id).value = value;
  if (byId(id).selectedIndex < 0) byId(id).selectedIndex = 0;
  return byId(id).value;
}

class CaseList {
  constructor({ arms, urls, rows, slices, is_whole: isWhole }) {
    const names = Object.keys(rows);
    this.rows = rows.id.map((_, index) => {
      const row = {};
      for (const name of names) row[name] = rows[name][index];
      return row;
    });
    Object.assign(this, { arms, urls, slices, isWhole, everything: isWhole ? "All" : "Kept" });
    for (const id of ["slice", "metric"]) byId(id).onchange = () => go({ [id]: byId(id).value });
    byId("search").oninput = () => go({ search: byId("search").value }, { isNewStep: !address().search });
    byId("widen").onclick = () => goToCases({ slice: "", metric: "", filter: "" });
    byId("close").onclick = () => goToCases({ case: "" });
    byId("more").onclick = () => {
      this.more(CASES_AT_A_TIME * 5)?.focus();
      history.replaceState({ shown: byId("list").children.length }, "");
    };
  }

  // The filter that the reader chose is kept; without one, the first that has any case is taken.
  show(arm, { slice, metric, filter, search = "", case: opened }) {
    this.arm = arm;
    if (byId("search").value !== search) byId("search").value = search;
    const [members, onlyMetric] = [this.slices[select("slice", slice)], select("metric", metric)];
    const inSlice = members && new Set(members);
    const isSearch = Boolean(search.trim());
    const hits = this.rows.filter((row) => row.arm === arm && (!opened || row.id === opened)).filter(searchFor(search));
    const rows = hits.filter((row) => (!inSlice || inSlice.has(row.case)) && (!onlyMetric || row.metric === onlyMetric));
    const found = new Map(this.filters().map(([name, fits]) => [name, rows.filter(fits)]));
    const firstWithAny = isSearch || opened ? undefined : [...found.keys()].find((name) => found.get(name).length);
    const chosen = found.has(filter) ? filter : (firstWithAny ?? this.everything);
    const always = [chosen, this.everything, ...(this.isWhole ? EVEN_IF_NONE : [])];
    const offered = [...found].filter(([name, own]) => own.length || always.includes(name));
    byId("filters").replaceChildren(...offered.map(([name, own]) => this.button(name, own.length, name === chosen)));
    this.found = found.get(chosen);
    const hidden = hits.length - this.found.length;
    byId("widen").hidden = !isSearch || !hidden;
    byId("widen").textContent = `Show ${whole(hidden)} more that the filters hide`;
    byId("close").hidden = !opened;
    byId("list").replaceChildren();
    this.more(history.state?.shown ?? CASES_AT_A_TIME);
  }

  // A page that leaves results out must not count them as none.
  filters() {
    const filters = { ...(this.arm ? PAIRED_FILTERS : SINGLE_FILTERS), ...OTHER_FILTERS, [this.everything]: () => true };
    return Object.entries(filters).filter(([name]) => this.isWhole || !LEFT_OUT_PAST_THE_LIMIT.includes(name));
  }

  button(name, count, isChosen) {
    const button = element("button", "", `${name} ${whole(count)}`);
    button.ariaPressed = isChosen;
    button.onclick = () => {
      go({ filter: name });
      byId("filters").querySelector("[aria-pressed=true]").focus();
    };
    return button;
  }

  more(count) {
    const start = byId("list").children.length;
    const added = this.found.slice(start, start + count).map((row) => this.article(row));
    byId("list").append(...added);
    const [shown, total] = [start + added.length, this.found.length];
    const distinct = new Set(this.found.map((row) => row.case)).size;
    const why = distinct < total ? ` results, in ${whole(distinct)} ${distinct > 1 ? "cases" : "case"}: each metric of a case counts` : "";
    byId("found").textContent = total ? `Showing ${shown} of ${whole(total)}${why}.` : "No case fits.";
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
        element("b", "", caseLink(row.id)),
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

function caseLink(id) {
  const link = Object.assign(element("a", "", id), { href: linkTo({ case: id }) });
  link.onclick = (event) => {
    if (event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    goToCases({ case: id });
  };
  return link;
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
