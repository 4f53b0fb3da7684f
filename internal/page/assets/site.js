const firstOverlaid = 4, rowsAtOnce = 50, mostCurves = 35, mostCommits = 100;

// The choices live in the address, so that a view can be shared.
let state, rowsShown;
const chosen = name => state.get(name) ?? "";

const enginesOf = run => distinct(run.curves.map(c => c.engine));
const valuesOf = {hardware: run => [run.hardware], model: run => [run.model], engine: enginesOf};
const passes = (run, except) => Object.keys(valuesOf).every(name => name === except || !chosen(name) || valuesOf[name](run).includes(chosen(name)));
const curvesOf = run => run.curves.filter(c => !chosen("engine") || c.engine === chosen("engine"));
const when = (run, length) => run.started?.slice(0, length).replace("T", " ") ?? "undated";
const pointOf = (x, point, label) => ({x, y: point[1], low: point[2], high: point[3], tip: `${label}: ${speed(point)}`});

function choose(name, value) {
  if (value || name === "runs") state.set(name, value); else state.delete(name);
  if (name in valuesOf) ["runs", "setup"].forEach(other => state.delete(other));
  history.replaceState(null, "", "#" + state);
}

// Until the reader chooses, the overlay has the newest runs of the newest run's model.
function overlaid(runs) {
  if (!state.has("runs")) return runs.filter(run => run.model === runs[0].model).slice(0, firstOverlaid);
  const names = new Set(chosen("runs").split(" "));
  return runs.filter(run => names.has(run.name));
}

function showFilters() {
  for (const name in valuesOf) {
    const values = distinct([...data.runs.filter(run => passes(run, name)).flatMap(valuesOf[name]), chosen(name)]).filter(Boolean).sort();
    byId(name).replaceChildren(new Option("All", ""), ...values.map(value => new Option(value, value)));
  }
  for (const name of [...Object.keys(valuesOf), "curves", "scale"]) byId(name).value = chosen(name);
}

function showOverlay(runs) {
  const shown = overlaid(runs).flatMap(run => {
    const all = curvesOf(run), plain = all.filter(c => c.plain);
    return (chosen("curves") || !plain.length ? all : plain).map(curve => ({run, curve}));
  });
  const differing = part => distinct(shown.map(part)).length > 1;
  const soleEngine = s => enginesOf(s.run).length === 1 && s.curve.engine; // one of several is in the curve's label
  const parts = [s => s.run.model, s => s.run.hardware, soleEngine].filter(differing);
  const label = s => [...parts.map(part => part(s)), s.curve.label, s.run.kind === "imported" && "imported"].filter(Boolean).join(", ");
  const labels = shown.map(label);
  const series = shown.slice(0, mostCurves).map((s, i) => {
    const name = labels.filter(other => other === labels[i]).length > 1 ? `${labels[i]}, ${when(s.run, 16)}` : labels[i];
    return {name, points: s.curve.points.map(p => pointOf(p[0], p, `${name}, at ${tokens(p[0])}`))};
  });
  const shortest = ascending(series.flatMap(s => s.points.map(p => p.x))).find(x => x > 0);
  plot(byId("overlay"), series, {xTitle: "context, in tokens", xLabel: tokens, labelWidth: 40, xScale: x => Math.log2(Math.max(x, shortest / 2)),
    logY: chosen("scale") === "log", empty: "No run with a speed is ticked."});
  if (shown.length > mostCurves) byId("overlay").append(html("p", {class: "empty"}, `These are the first ${mostCurves} of ${shown.length} curves.`));
}

function rowOf(run, runs, ticked) {
  const box = html("input", {type: "checkbox", "aria-label": `Overlay ${run.model}, ${when(run, 16)}`});
  box.checked = ticked.includes(run);
  box.addEventListener("change", () => {
    choose("runs", [...overlaid(runs).filter(other => other !== run), ...box.checked ? [run] : []].map(r => r.name).join(" "));
    showOverlay(runs);
  });
  const points = curvesOf(run).flatMap(c => c.points), contexts = ascending(points.map(p => p[0]));
  const best = context => context === undefined ? [] :
    [html("b", {}, figure(Math.max(...points.filter(p => p[0] === context).map(p => p[1])))), html("small", {}, " tok/s at " + tokens(context))];
  const text = (...content) => html("td", {class: "left"}, ...content);
  return html("tr", {}, html("td", {}, box),
    text(html("a", {href: `pages/${encodeURIComponent(run.name)}.html`}, run.model), run.kind ? html("span", {class: "verdict " + run.kind}, run.kind) : ""),
    text(run.hardware), text(enginesOf(run).join(", ")),
    html("td", {}, best(contexts[0])), html("td", {}, best(contexts.slice(1).at(-1))), html("td", {title: when(run, 16)}, when(run, 10)));
}

function showRuns(runs) {
  const ticked = overlaid(runs);
  byId("runs").tBodies[0].replaceChildren(...runs.slice(0, rowsShown).map(run => rowOf(run, runs, ticked)));
  byId("more").hidden = runs.length <= rowsShown;
}

// setUps returns those that were measured at several commits, with the latest curve at each.
function setUps(runs) {
  const all = new Map();
  for (const run of runs) {
    for (const curve of curvesOf(run).filter(c => c.commit)) {
      if (!all.has(curve.key)) all.set(curve.key, {key: curve.key, name: `${run.model}, ${run.hardware}, ${curve.setup}`, commits: new Map()});
      const commits = all.get(curve.key).commits, seen = commits.get(curve.commit.id);
      commits.set(curve.commit.id, {id: curve.commit.id, curve: seen?.curve ?? curve, time: Math.min(seen?.time ?? Infinity, Date.parse(curve.commit.time))});
    }
  }
  return [...all.values()].filter(s => s.commits.size > 1).sort((a, b) => b.commits.size - a.commits.size);
}

function showHistory(runs) {
  const all = setUps(runs), setUp = all.find(s => s.key === chosen("setup")) ?? all[0];
  byId("setup").replaceChildren(...all.map(s => new Option(`${s.name} (${s.commits.size} commits)`, s.key, false, s === setUp)));
  byId("setup").parentElement.hidden = !setUp;
  const commits = [...setUp?.commits.values() ?? []].sort((a, b) => a.time - b.time).slice(-mostCommits);
  const series = ascending(commits.flatMap(c => c.curve.points.map(p => p[0]))).map(context => ({
    name: "context " + tokens(context),
    points: commits.flatMap((c, i) => c.curve.points.filter(p => p[0] === context).map(p => pointOf(i, p, `${c.id.slice(0, 12)}, at ${tokens(context)}`))),
  }));
  plot(byId("history"), series, {xTitle: "commit, oldest first", xLabel: i => commits[i].id.slice(0, 7), labelWidth: 64,
    empty: "No set-up here has been measured at two commits."});
}

function show() {
  const runs = data.runs.filter(run => passes(run));
  const count = (n, noun) => `${n} ${noun}${n === 1 ? "" : "s"}`, kinds = name => distinct(runs.flatMap(valuesOf[name])).length;
  byId("count").textContent = `${count(runs.length, "run")} of ${count(kinds("model"), "model")}, with ${count(kinds("engine"), "engine")} on ${count(kinds("hardware"), "kind")} of hardware.`;
  showFilters();
  showOverlay(runs);
  showRuns(runs);
  showHistory(runs);
}

function load() {
  state = new URLSearchParams(location.hash.slice(1));
  rowsShown = rowsAtOnce;
  show();
}

for (const select of document.querySelectorAll("select")) {
  select.addEventListener("change", () => { choose(select.id, select.value); show(); });
}
byId("more").addEventListener("click", () => { rowsShown += 4 * rowsAtOnce; show(); });
addEventListener("hashchange", load);
load();
