const MOST_TICKS = 7;

// Each row holds its own marks, so that they follow it in any layout. They share one scale.
function drawForest(forest) {
  const rows = all("tbody tr:not([hidden])", forest);
  const points = rows.map((row) => JSON.parse(row.dataset.point));
  const values = points.flatMap(Object.values).filter((value) => value !== null).map(percent);
  if (!values.length) return;
  const [least, most] = [Math.min(...values) - 0.5, Math.max(...values) + 0.5];
  const at = (value) => `${((value - least) / (most - least)) * 100}%`;
  const mark = (kind, value, ...text) => {
    const made = element("span", kind, ...text);
    made.style.left = at(value);
    return made;
  };
  const ticks = ticksWithin(least, most, MOST_TICKS);
  forest.querySelector(".axis").replaceChildren(...ticks.map((tick) => mark("tick", tick, tickText(tick))));
  rows.forEach((row, index) => {
    const { low, high, ...singles } = points[index];
    const marks = ticks.map((tick) => mark("rule", tick));
    if (low !== null) {
      marks.push(mark("interval", percent(low)));
      marks.at(-1).style.right = `calc(100% - ${at(percent(high))})`;
    }
    for (const [kind, value] of Object.entries(singles)) if (value !== null) marks.push(mark(kind, percent(value)));
    row.querySelector(".marks").replaceChildren(...marks);
  });
}
