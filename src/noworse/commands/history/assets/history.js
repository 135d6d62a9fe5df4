const AXIS = JSON.parse(document.body.dataset.axis).map(([name, kind, changed], x) => ({ x, name, kind, changed }));
const PINS = AXIS.filter((point) => point.kind === "pin");
const CHANGES = AXIS.filter((point) => point.changed.length);
const TICK_WIDTH = 60;

// One scale for all, so that a steeper line is a larger fall.
const LOWEST = all(".chart")
  .flatMap((place) => JSON.parse(place.dataset.points)[0])
  .reduce((lowest, rate) => Math.min(lowest, rate ?? 1), 0.9);

CHARTS.history = (place, [rates, isOverall]) => {
  const y = rates.map(percent);
  const levels = PINS.map((pin, number) => dashed([pin.x, PINS[number + 1]?.x ?? AXIS.length - 1], [y[pin.x], y[pin.x]]));
  const line = { y, mode: "lines+markers", line: { color: colour("accent") }, marker: { size: AXIS.length > 40 ? 3 : 6 } };
  const pins = { x: PINS.map((pin) => pin.x), y: PINS.map((pin) => y[pin.x]), mode: "markers", marker: { symbol: "diamond", size: 11, color: colour("ink") } };
  const step = Math.ceil((AXIS.length * TICK_WIDTH) / place.clientWidth);
  const ticks = AXIS.filter((point) => point.x % step === 0);
  const mark = { color: colour("doubt"), dash: "dot", width: 1.5 };
  const label = ({ x, changed }) => ({ x: x - 0.5, y: 0, yref: "paper", xanchor: "right", yanchor: "bottom", textangle: -90, showarrow: false, text: changed.join(", "), font: { color: mark.color } });
  plot(place, [...levels, line, pins], {
    margin: { l: 32, r: 12, t: 8, b: 24 },
    xaxis: { range: [-0.5, AXIS.length - 0.5], tickvals: ticks.map((point) => point.x), ticktext: ticks.map((point) => literal(point.name)), tickangle: 0, showgrid: false, zeroline: false },
    yaxis: { range: [percent(LOWEST) - 5, 104], zeroline: false },
    shapes: CHANGES.map(({ x }) => ({ type: "line", x0: x - 0.5, x1: x - 0.5, y0: 0, y1: 1, yref: "paper", line: mark })),
    annotations: isOverall ? CHANGES.map(label) : [],
  });
};

await loadCharts();
