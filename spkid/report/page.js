const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const byId = (id) => document.getElementById(id);

// The filter and the highlights, which every table and chart obeys.
const systems = JSON.parse(byId("systems").textContent);
const systemOf = (element) => systems[element.closest("[data-system]").dataset.system];
const picked = new Set();
let shown = new Set(systems);

function update() {
  const alternatives = byId("filter").value.toLowerCase().split(",").filter((text) => text.trim());
  const passes = (name) => !alternatives.length || alternatives.some(
    (text) => text.split(/\s+/).every((word) => name.toLowerCase().includes(word)));
  shown = new Set(systems.filter((name) => picked.has(name) || passes(name)));
  for (const element of all("[data-system]")) {
    const name = systemOf(element);
    element.classList.toggle("picked", picked.has(name));
    if (element.tagName === "TD") element.classList.toggle("out", !shown.has(name));
    else element.hidden = !shown.has(name);
  }
  for (const box of all(".system input")) box.checked = picked.has(systemOf(box));
  for (const select of all(".menu select:has([data-system])")) {
    const wanted = all(picked.size ? ".picked" : "option:not([hidden])", select);
    if (wanted.length && !wanted.some((option) => option.selected)) wanted[0].selected = true;
    showOption(select);
  }
  const hint = Object.assign(document.createElement("span"), { className: "hint" });
  hint.textContent = picked.size ? ` systems, ${picked.size} highlighted` : " systems. Tick one to highlight it.";
  byId("filter").hidden = byId("count").hidden = systems.length < 2;
  byId("count").replaceChildren(`${shown.size} of ${systems.length}`, hint);
  byId("clear").hidden = !alternatives.length && !picked.size;
  redraw(charts);
}

function pick(name) {
  if (!picked.delete(name)) picked.add(name);
  update();
}

function showOption(select) {
  all(".option", select.closest(".menu")).forEach((option, index) => {
    option.hidden = index !== select.selectedIndex;
  });
}

function save(figure, extension, type, text) {
  const href = URL.createObjectURL(new Blob([text], { type }));
  const download = `${figure.dataset.name}.${extension}`;
  Object.assign(document.createElement("a"), { href, download }).click();
}

function sort(header) {
  const direction = header.ariaSort === "ascending" ? -1 : 1;
  for (const other of header.parentElement.children) other.ariaSort = null;
  header.ariaSort = direction > 0 ? "ascending" : "descending";
  const body = header.closest("table").tBodies[0];
  const compare = (one, other) => {
    const [a, b] = [one, other].map((row) => row.cells[header.cellIndex]);
    if (!header.classList.contains("number")) {
      return direction * a.textContent.localeCompare(b.textContent, "en", { numeric: true });
    }
    const [x, y] = [a, b].map((cell) => cell.dataset.value?.replace("inf", "Infinity"));
    // Missing values go last in either direction.
    return x === undefined || y === undefined ? !x - !y : direction * (x - y);
  };
  body.append(...[...body.rows].sort(compare));
}

// Charts are drawn one at a time, the nearest first, so that the page answers meanwhile.
const charts = all(".figure").map((figure) => ({
  figure, ...JSON.parse(figure.querySelector("script").textContent),
}));
const stale = new Set();
let drawing = false;

async function redraw(some) {
  for (const chart of some) stale.add(chart);
  if (drawing) return;
  drawing = true;
  delete document.body.dataset.drawn;
  const distance = ({ figure }) => Math.abs(figure.getBoundingClientRect().top - innerHeight / 3);
  for (;;) {
    await new Promise((resume) => setTimeout(resume));
    const waiting = [...stale].filter(({ figure }) => !figure.closest("[hidden]"));
    if (!waiting.length) break;
    const chart = waiting.reduce((a, b) => (distance(b) < distance(a) ? b : a));
    stale.delete(chart);
    await draw(chart).catch(reportError);
  }
  drawing = false;
  document.body.dataset.drawn = "true";
}

async function draw(chart) {
  const holder = chart.figure.querySelector(".chart");
  const passed = chart.lines.filter((line) => shown.has(line.system));
  const names = (lines) => [...new Set(lines.map((line) => line.series))];
  const isPicked = (line) => picked.has(line.system);
  const named = picked.size ? names(passed.filter(isPicked)) : names(passed).slice(0, chart.most);
  const isLit = picked.size ? isPicked : (line) => named.includes(line.series);
  const lines = passed.map((line) => ({ ...line, lit: isLit(line) }));
  const spec = structuredClone(chart.spec);
  const empty = !(spec.facet ? named : lines).length;
  holder.hidden = chart.figure.querySelector(".save").hidden = empty;
  chart.figure.querySelector(".empty").hidden = !empty;
  if (empty) return;
  const params = [{ name: "named", value: named }, { name: "grey", value: !lines.every(isLit) }];
  Object.assign(spec, { datasets: { lines }, params });
  const inUse = (panel) => lines.some((line) => panel.description === line.panel);
  if (spec.concat) spec.concat = spec.concat.filter(inUse);

  // Each step narrows a chart that overflows: panels stack, the legend too, axes shorten.
  const room = chart.figure.closest("section").clientWidth;
  const steps = [
    () => {},
    () => spec.columns &&= 1,
    () => spec.config.legend.columns = Math.ceil((spec.config.legend.columns ?? 2) / 2),
    (excess) => {
      for (const panel of spec.concat ?? [spec.spec ?? spec]) panel.width = Math.max(130, panel.width - excess);
    },
  ];
  let result, stage, excess;
  for (const step of steps) {
    step(excess);
    result?.finalize();
    stage = document.createElement("div");
    result = await vegaEmbed(stage, structuredClone(spec), { mode: "vega-lite", renderer: "svg", actions: false });
    excess = stage.querySelector("svg").getAttribute("width") - room;
    if (excess <= 0) break;
  }
  chart.result?.finalize();
  chart.result = result;
  holder.replaceChildren(stage);
  stage.style.display = "block";
  result.view.addEventListener("click", (_, item) => {
    if (shown.has(item?.datum?.system)) pick(item.datum.system);
  });
}

for (const header of all(".titles th")) header.onclick = () => sort(header);
for (const box of all(".system input")) box.onchange = () => pick(systemOf(box));
for (const select of all(".menu select")) {
  select.onchange = () => {
    showOption(select);
    redraw([]);
  };
}
for (const table of all(".table")) {
  table.querySelector(".save").onclick = () => {
    const rows = all("tbody tr:not([hidden])", table).map((row) => row.dataset.tex);
    save(table, "tex", "application/x-tex", table.dataset.head + rows.join("") + table.dataset.foot);
  };
}
for (const chart of charts) {
  chart.figure.querySelector(".save").onclick = async () => {
    save(chart.figure, "svg", "image/svg+xml", await chart.result.view.toSVG());
  };
}
byId("filter").oninput = update;
byId("clear").onclick = () => {
  byId("filter").value = "";
  picked.clear();
  update();
};
byId("jump").onchange = ({ target }) => {
  byId(target.value)?.scrollIntoView();
  target.value = "";
};
let width = document.body.clientWidth;
addEventListener("resize", () => {
  if (width !== (width = document.body.clientWidth)) redraw(charts);
});
update();
