const AXIS = JSON.parse(document.querySelector("main").dataset.axis).map(([name, kind, changed], x) => ({ x, name, kind, changed }));
const PINS = AXIS.filter((point) => point.kind === "pin");
const CHANGES = AXIS.filter((point) => point.changed.length);
const MOST_TICKS = 5;

// One scale for all, so that a steeper line is a larger fall.
const LOWEST = all(".chart")
  .flatMap((place) => JSON.parse(place.dataset.points)[0])
  .reduce((lowest, rate) => Math.min(lowest, rate ?? 1), 0.9);

CHARTS.history = (place, [rates, isOverall, scale]) => {
  const [worst, best] = scale ?? [0, 100];
  const inUnit = (tick) => tickText(worst + (tick / 100) * (best - worst));
  const y = rates.map(percent);
  const x = Axis.steps("", AXIS.map((point) => point.name), MOST_TICKS);
  const chart = new Chart(place, x, new Axis("", Math.max(percent(LOWEST) - 5, 0), 100, inUnit));
  for (const { x, changed } of CHANGES) chart.mark("moved", x - 0.5, 0, isOverall && changed.join(", "));
  PINS.forEach((pin, number) => chart.line("dashed", [pin.x, PINS[number + 1]?.x ?? AXIS.length - 1].map((end) => [end, y[pin.x]])));
  chart.line("solid", [...y.entries()]);
  for (const point of AXIS.filter(({ x }) => y[x] !== null)) {
    chart.mark(point.kind === "pin" ? "dot diamond" : "dot run measured", point.x, y[point.x]);
  }
};

drawCharts();
