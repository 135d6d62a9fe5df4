const TONES = { block: "bad", inconclusive: "doubt", incomplete: "faint", ship: "good", measured: "accent" };
const SYMBOLS = { block: "x", inconclusive: "diamond", incomplete: "circle-open", ship: "circle", measured: "square" };
const LEGEND = { showlegend: true, legend: { orientation: "h", y: 1, yanchor: "bottom" } };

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
      marker: { size: 12, color: column(3).map((verdict) => colour(TONES[verdict])), symbol: column(3).map((verdict) => SYMBOLS[verdict]) },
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
    plot(place, traces, { xaxis, yaxis: titled("Answers"), ...LEGEND });
  },
  coverage(place, [coverage, accuracy, chosen, required]) {
    const [x, y] = [coverage.map(percent), accuracy.map(percent)];
    const traces = [{ x, y, mode: "lines", line: { color: colour("accent") }, showlegend: false }];
    if (required) traces.push({ ...dashed([0, 100], [required * 100, required * 100]), showlegend: false });
    chosen.forEach(([name, share, right], index) => {
      const marker = { color: colour("ink"), size: 11, symbol: index ? "diamond" : "circle-open" };
      traces.push({ name, x: [percent(share)], y: [percent(right)], mode: "markers", marker });
    });
    const xaxis = titled("Cases handled, %", { range: [0, 102] });
    plot(place, traces, { xaxis, yaxis: titled("Accuracy, %"), ...LEGEND });
  },
  calibration(place, [stated, accuracy, counts]) {
    const marker = { color: colour("accent"), size: counts.map((count) => 6 + 16 * Math.sqrt(count / Math.max(...counts))) };
    const traces = [dashed([0, 100], [0, 100]), { x: stated.map(percent), y: accuracy.map(percent), mode: "markers", marker, cliponaxis: false }];
    plot(place, traces, { xaxis: titled("Stated, %"), yaxis: titled("Right, %") });
  },
};

function drawCharts() {
  if (!window.Plotly) return;
  for (const place of all(".chart")) CHARTS[place.dataset.kind](place, JSON.parse(place.dataset.points));
}
