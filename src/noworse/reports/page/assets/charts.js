const TONES = { worse: "bad", suspect: "doubt", thin: "faint", safe: "good", measured: "accent" };
const SYMBOLS = { worse: "x", suspect: "diamond", thin: "circle-open", safe: "circle", measured: "square" };
const AXIS_HEIGHT = 26;

function colour(name) {
  const probe = document.body.appendChild(element("i", ""));
  probe.style.color = `var(--${name})`;
  const { color } = getComputedStyle(probe);
  probe.remove();
  return color;
}

// Plotly reads a few HTML tags in any text that it is given.
const literal = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
const percent = (rate) => rate && rate * 100;

function plot(place, traces, { xaxis, yaxis, ...layout }) {
  const axis = { gridcolor: colour("line"), zerolinecolor: colour("faint"), fixedrange: true };
  const shared = {
    width: place.clientWidth,
    height: place.clientHeight,
    margin: { l: 56, r: 16, t: 24, b: 44 },
    font: { color: colour("faint"), family: getComputedStyle(place).fontFamily, size: 12 },
    paper_bgcolor: "transparent",
    plot_bgcolor: "transparent",
    showlegend: false,
  };
  Plotly.react(place, traces, { ...shared, ...layout, xaxis: { ...axis, ...xaxis }, yaxis: { ...axis, ...yaxis } }, { staticPlot: true });
}

const titled = (text, more) => ({ title: { text, font: { size: 12 } }, ...more });
const dashed = (x, y, tone = "faint") => ({ x, y, mode: "lines", line: { color: colour(tone), dash: "dash", width: 1.5 } });

function drawForest(forest) {
  const rows = all("tbody tr:not([hidden])", forest);
  if (!rows.length) return;
  const [frame, first, last] = [forest, rows[0].cells[1], rows.at(-1)].map((part) => part.getBoundingClientRect());
  const place = forest.querySelector(".intervals");
  const box = { left: first.left - frame.left, top: first.top - frame.top, width: first.width, height: last.bottom - first.top + AXIS_HEIGHT };
  for (const [name, size] of Object.entries(box)) place.style[name] = `${size}px`;
  const points = rows.map((row, y) => {
    const [x, low, high, margin] = JSON.parse(row.dataset.point).map(percent);
    return { x, y, low: low ?? x, high: high ?? x, margin, status: row.dataset.status };
  });
  const margins = dashed(points.flatMap((p) => [p.margin, p.margin]), points.flatMap((p) => [p.y - 0.5, p.y + 0.5]), "bad");
  const traces = Object.entries(TONES).map(([status, tone]) => {
    const own = points.filter((point) => point.status === status && point.x !== null);
    const color = colour(tone);
    return {
      x: own.map((p) => p.x),
      y: own.map((p) => p.y),
      mode: "markers",
      marker: { color, size: 9, symbol: SYMBOLS[status] },
      error_x: { array: own.map((p) => p.high - p.x), arrayminus: own.map((p) => p.x - p.low), color, width: 0, thickness: 2 },
    };
  });
  plot(place, [{ ...margins, line: { ...margins.line, dash: "4px,3px", width: 1 } }, ...traces], {
    margin: { l: 10, r: 10, t: 0, b: AXIS_HEIGHT },
    xaxis: { rangemode: points[0].status === "measured" ? "normal" : "tozero", tickangle: 0, nticks: Math.max(3, Math.floor(first.width / 55)) },
    yaxis: { range: [rows.length - 0.5, -0.5], visible: false },
  });
}

const CHARTS = {
  cost(place, points) {
    const column = (index) => points.map((point) => point[index]);
    const trace = {
      x: column(1),
      y: column(2).map(percent),
      text: column(0).map(literal),
      mode: "markers+text",
      textposition: points.map((_, index) => ["top center", "bottom center", "middle right", "middle left"][index % 4]),
      cliponaxis: false,
      marker: { size: 12, color: column(3).map((status) => colour(TONES[status])), symbol: column(3).map((status) => SYMBOLS[status]) },
    };
    const xaxis = titled("Cost of 1,000 requests", { tickprefix: "$", range: [0, Math.max(...trace.x) * 1.2] });
    plot(place, [trace], { xaxis, yaxis: titled("Worst slice, in points") });
  },
  positions(place, [picked, expected]) {
    const x = picked.map((_, index) => index + 1);
    const traces = [
      { x, y: picked, type: "bar", name: "picked", marker: { color: colour("accent") } },
      { x, y: expected, mode: "markers", name: "with no bias", marker: { color: colour("ink"), symbol: "diamond", size: 9 } },
    ];
    const xaxis = titled("Position", { dtick: Math.ceil(x.length / 12) });
    plot(place, traces, { xaxis, yaxis: titled("Answers"), showlegend: true, legend: { orientation: "h", y: 1.15 } });
  },
  coverage(place, [coverage, accuracy, thresholds, threshold, required]) {
    const [x, y] = [coverage.map(percent), accuracy.map(percent)];
    const at = threshold === null ? -1 : thresholds.findLastIndex((own) => own >= threshold);
    const traces = [{ x, y, mode: "lines", line: { color: colour("accent") } }];
    if (required) traces.push(dashed([0, 100], [required * 100, required * 100]));
    if (at >= 0) {
      const marker = { color: colour("ink"), size: 10 };
      traces.push({ x: [x[at]], y: [y[at]], text: [`threshold ${threshold}`], mode: "markers+text", textposition: x[at] < 30 ? "bottom right" : "bottom left", marker });
    }
    plot(place, traces, { xaxis: titled("Cases handled, %", { range: [0, 102] }), yaxis: titled("Accuracy, %") });
  },
  calibration(place, [stated, accuracy, counts]) {
    const marker = { color: colour("accent"), size: counts.map((count) => 6 + 16 * Math.sqrt(count / Math.max(...counts))) };
    const traces = [dashed([0, 100], [0, 100]), { x: stated.map(percent), y: accuracy.map(percent), mode: "markers", marker, cliponaxis: false }];
    plot(place, traces, { xaxis: titled("Stated, %"), yaxis: titled("Right, %") });
  },
};

function drawCharts() {
  if (!window.Plotly) return;
  all(".forest").filter((forest) => forest.offsetParent).forEach(drawForest);
  for (const place of all(".chart")) CHARTS[place.dataset.kind](place, JSON.parse(place.dataset.points));
  document.body.dataset.drawn = true;
}
