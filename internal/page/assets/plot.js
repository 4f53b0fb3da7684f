const data = JSON.parse(byId("data").textContent);

// Children that are strings become text, never markup.
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children.flat()) node.append(child);
  return node;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) => fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const distinct = values => [...new Set(values)];
const ascending = values => distinct(values).sort((a, b) => a - b);
const figure = value => value >= 100 ? value.toFixed(0) : value.toPrecision(3);
const tokens = count => count > 0 && count % 1024 === 0 ? count / 1024 + "k" : String(count);
const percent = share => (100 * share).toFixed(2) + "%";
const speed = ([, tps, low, high]) => `${figure(tps)} tok/s` + (high ? ` (${figure(low)} to ${figure(high)})` : "");

// yTicks returns round values that cover the points. A wild interval is left to run off the top.
function yTicks(points, log) {
  const speeds = ascending(points.map(p => p.y));
  const most = Math.min(1.4 * speeds.at(-1), ascending(points.map(p => p.high ?? p.y)).at(-1));
  const power = value => 10 ** Math.floor(Math.log10(value));
  const step = [1, 2, 5, 10].map(factor => factor * power(most / 5)).find(size => most <= 6 * size);
  const ticks = [log ? power(speeds[0]) : 0];
  while (ticks.length < 2 || ticks.at(-1) < most) ticks.push(+(log ? 10 * ticks.at(-1) : ticks.length * step).toPrecision(6));
  return ticks;
}

// plot draws series of {name, points: [{x, y, low, high, tip}]}, as the charts of a run's page are drawn.
function plot(into, series, {xTitle, xLabel, labelWidth, xScale = x => x, logY = false, empty}) {
  const points = series.flatMap(s => s.points);
  if (!points.length) return into.replaceChildren(html("p", {class: "empty"}, empty));
  const xs = ascending(points.map(p => p.x)), ys = yTicks(points, logY), yScale = logY ? Math.log : y => y;
  const share = (scale, value, ends) => (scale(value) - scale(ends[0])) / (scale(ends.at(-1)) - scale(ends[0]));
  const across = x => xs.length > 1 ? 0.05 + 0.9 * share(xScale, x, xs) : 0.5;
  const height = y => percent(1 - Math.max(0, Math.min(1, share(yScale, y, ys))));
  const labelled = [];
  for (const x of xs.toReversed()) {
    if (!labelled.length || (across(labelled.at(-1)) - across(x)) * (into.clientWidth - 50) >= labelWidth) labelled.push(x);
  }
  const axes = svg("g", {class: "axis", "font-size": 12, "text-anchor": "middle"},
    ys.map(y => svg("line", {class: "grid", x2: "100%", y1: height(y), y2: height(y)})),
    ys.map(y => svg("text", {x: -8, y: height(y), dy: 4, "text-anchor": "end"}, String(y))),
    labelled.map(x => svg("text", {x: percent(across(x)), y: "100%", dy: 18}, xLabel(x))),
    svg("text", {x: "50%", y: "100%", dy: 36}, xTitle), svg("text", {x: -44, y: -14, "text-anchor": "start"}, "tok/s"));

  const color = i => ({class: "s" + i % data.colors, fill: "currentColor"}), marker = i => data.markers[i % data.markers.length];
  const line = attributes => svg("line", {stroke: "currentColor", "stroke-width": 2, "stroke-linecap": "round", ...attributes});
  const gap = xs.length > 1 ? Math.min(0.004, 0.04 / series.length) : Math.min(0.14, 0.9 / series.length);
  const curves = series.map((s, i) => {
    const at = p => percent(across(p.x) + gap * (i - (series.length - 1) / 2));
    return svg("g", color(i),
      s.points.slice(1).map((p, j) => line({x1: at(s.points[j]), y1: height(s.points[j].y), x2: at(p), y2: height(p.y)})),
      s.points.filter(p => p.high).map(p => line({x1: at(p), x2: at(p), y1: height(p.low), y2: height(p.high), opacity: 0.35})),
      s.points.map(p => svg("svg", {x: at(p), y: height(p.y), overflow: "visible"},
        svg("g", {class: "point", tabindex: 0, role: "img", "aria-label": p.tip, "data-tip": p.tip}, svg("circle", {r: 9, opacity: 0}), svg("path", {d: marker(i)})))));
  });
  const swatch = i => svg("svg", {width: 22, height: 12, "aria-hidden": true, ...color(i)},
    line({x2: 22, y1: 6, y2: 6}), svg("path", {d: marker(i), transform: "translate(11 6)"}));
  into.replaceChildren(
    html("div", {class: "frame"}, svg("svg", {class: "plot"}, axes, curves)),
    html("ul", {class: "legend"}, series.map((s, i) => html("li", {}, swatch(i), s.name))));
}
