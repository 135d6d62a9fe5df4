const LEADING_FIGURE = /^[~<$]*(-?\d[\d,]*(\.\d+)?)/;
const NAMES = new Intl.Collator("en", { numeric: true });

const figureIn = (text) => Number(text.match(LEADING_FIGURE)?.[1].replaceAll(",", "") ?? -Infinity);

// The first press puts the largest on top, or names from A; the next turns the order round.
function sortBy(title) {
  const [table, column] = [title.closest("table"), title.cellIndex];
  const isDescending = title.ariaSort ? title.ariaSort === "ascending" : column > 0;
  const rows = all("tbody tr", table).map((row) => ({ row, text: row.cells[column].textContent.trim() }));
  const ascending = (a, b) => figureIn(a.text) - figureIn(b.text) || NAMES.compare(a.text, b.text);
  rows.sort((a, b) => (isDescending ? ascending(b, a) : ascending(a, b)));
  table.tBodies[0].append(...rows.map(({ row }) => row));
  for (const other of all("thead th", table)) other.ariaSort = null;
  title.ariaSort = isDescending ? "descending" : "ascending";
}

for (const button of all(".sorts")) button.onclick = () => sortBy(button.parentElement);
