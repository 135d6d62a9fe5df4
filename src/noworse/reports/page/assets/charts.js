// Marks are placed in percent and coloured by the style sheet, so no width or theme needs a redraw.
const percent = (rate) => rate && rate * 100;

function ticksWithin(least, most, count) {
  const unit = 10 ** Math.floor(Math.log10((most - least) / count));
  const step = [1, 2, 5, 10, 20].map((times) => times * unit).find((size) => (most - least) / size < count);
  const first = Math.ceil(least / step);
  return Array.from({ length: Math.floor(most / step) - first + 1 }, (_, index) => (first + index) * step || 0);
}

const tickText = (value) => value.toLocaleString("en", { maximumSignificantDigits: 6 });

class Axis {
  constructor(title, least, most, name = tickText) {
    Object.assign(this, { title, least, most, name, ticks: ticksWithin(least, most, 6) });
  }

  static around(title, values) {
    const [least, most] = [Math.min(...values), Math.max(...values)];
    const room = Math.max((most - least) * 0.12, 0.5);
    return new Axis(title, least - room, most + room);
  }

  // For things in a row, numbered from 0. At most `most` of them are named.
  static steps(title, names, most) {
    const axis = new Axis(title, -0.5, names.length - 0.5, (index) => names[index]);
    axis.ticks = [...names.keys()].filter((index) => index % Math.ceil(names.length / most) === 0);
    return axis;
  }

  at(value) {
    return ((value - this.least) / (this.most - this.least)) * 100;
  }
}

class Chart {
  constructor(place, x, y) {
    Object.assign(this, { x, y, frame: element("div", "frame"), legend: element("ul", "key") });
    place.append(element("p", "label", y.title), this.frame, element("p", "label across", x.title), this.legend);
    for (const tick of y.ticks) this.mark("rule", x.least, tick, element("span", "", y.name(tick)));
    for (const tick of x.ticks) this.mark("tick", tick, y.least, x.name(tick));
  }

  mark(kind, x, y, text) {
    const mark = this.frame.appendChild(element("span", kind, text));
    mark.style.setProperty("--x", `${this.x.at(x)}%`);
    mark.style.setProperty("--y", `${this.y.at(y)}%`);
    return mark;
  }

  // It has a gap wherever a point has no value.
  line(kind, points) {
    const step = ([x, y], index) => (y === null ? "" : `${points[index - 1]?.[1] == null ? "M" : "L"}${this.x.at(x)} ${100 - this.y.at(y)}`);
    const path = `<path d="${points.map(step).join("")}"/>`;
    this.frame.insertAdjacentHTML("beforeend", `<svg class="${kind}" viewBox="0 0 100 100" preserveAspectRatio="none">${path}</svg>`);
  }

  key(kind, text) {
    this.legend.append(element("li", "", element("i", kind), text));
  }
}

const DOLLARS = new Intl.NumberFormat("en", { style: "currency", currency: "USD", maximumFractionDigits: 8 });
const SHARED_LABEL_WITHIN = 8;

const CHARTS = {
  cost(place, arms) {
    const x = new Axis("Cost of 1,000 requests", 0, Math.max(...arms.map((arm) => arm.cost)) * 1.15, DOLLARS.format);
    const y = Axis.around("Worst slice, in points", arms.map((arm) => percent(arm.change)));
    const [chart, labels] = [new Chart(place, x, y), []];
    arms.forEach(({ cost, change, verdict, words }, index) => {
      const spot = [x.at(cost), y.at(percent(change))];
      const near = labels.find((label) => Math.hypot(label.spot[0] - spot[0], label.spot[1] - spot[1]) < SHARED_LABEL_WITHIN);
      chart.mark(`dot ${verdict}`, cost, percent(change));
      if (near) near.mark.append(`, ${index + 1}`);
      else labels.push({ spot, mark: chart.mark("name", cost, percent(change), index + 1) });
      chart.key(`dot ${verdict}`, `${index + 1}. ${words}`);
    });
  },
  positions(place, [picked, expected]) {
    const x = Axis.steps("Position", picked.map((_, index) => index + 1), 12);
    const chart = new Chart(place, x, new Axis("Answers", 0, Math.max(1, ...picked, ...expected) * 1.1));
    picked.forEach((count, index) => (chart.mark("bar", index, count).style.width = `${70 / picked.length}%`));
    expected.forEach((count, index) => chart.mark("dot diamond", index, count));
    chart.key("bar", "picked");
    chart.key("dot diamond", "with no bias");
  },
  coverage(place, [coverage, accuracy, chosen, required]) {
    const shown = [...accuracy, ...chosen.map(([, , right]) => right), required ?? 1].map(percent);
    const y = new Axis("Accuracy, %", Math.max(Math.min(...shown) - 3, 0), 100);
    const chart = new Chart(place, new Axis("Cases handled, %", 0, 100), y);
    chart.line("solid", coverage.map((share, index) => [percent(share), percent(accuracy[index])]));
    chosen.forEach(([name, share, right], index) => {
      const kind = index ? "dot diamond" : "dot ring";
      chart.mark(kind, percent(share), percent(right));
      chart.key(kind, name);
    });
    if (!required) return;
    chart.line("dashed", [[0, percent(required)], [100, percent(required)]]);
    chart.key("dashed", "required");
  },
  calibration(place, [stated, accuracy, counts]) {
    const chart = new Chart(place, new Axis("Stated, %", 0, 100), new Axis("Right, %", 0, 100));
    chart.line("dashed", [[0, 0], [100, 100]]);
    counts.forEach((count, index) => {
      const mark = chart.mark("dot measured", percent(stated[index]), percent(accuracy[index]));
      mark.style.width = `${6 + 14 * Math.sqrt(count / Math.max(...counts))}px`;
    });
    chart.key("dot measured", "larger with more cases");
    chart.key("dashed", "as stated");
  },
};

function drawCharts() {
  for (const place of all(".chart")) CHARTS[place.dataset.kind](place, JSON.parse(place.dataset.points));
  document.body.dataset.drawn = true;
}
