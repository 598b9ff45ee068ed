for (const header of document.querySelectorAll(".titles th")) {
  header.addEventListener("click", () => {
    const direction = header.ariaSort === "ascending" ? -1 : 1;
    for (const other of header.parentElement.children) other.ariaSort = null;
    header.ariaSort = direction > 0 ? "ascending" : "descending";
    const body = header.closest("table").tBodies[0];
    const compare = (one, other) => {
      const [a, b] = [one, other].map((row) => row.cells[header.cellIndex]);
      if (!header.classList.contains("number")) {
        return direction * a.textContent.localeCompare(b.textContent, "en", { numeric: true });
      }
      const [x, y] = [a.dataset.value, b.dataset.value];
      // Missing values go last in either direction.
      return x === undefined || y === undefined ? !x - !y : direction * (x - y);
    };
    body.append(...[...body.rows].sort(compare));
  });
}

for (const box of document.querySelectorAll(".table input")) {
  box.addEventListener("input", () => {
    const words = box.value.toLowerCase().split(/\s+/);
    for (const row of box.parentElement.querySelectorAll("tbody tr")) {
      row.hidden = !words.every((word) => row.textContent.toLowerCase().includes(word));
    }
  });
}

for (const menu of document.querySelectorAll("select.picks")) {
  menu.addEventListener("change", () => {
    for (const table of menu.closest("section").querySelectorAll("[data-choice]")) {
      table.hidden = table.dataset.choice !== menu.value;
    }
  });
}

const options = { renderer: "svg", actions: { export: true, source: false, compiled: false, editor: false } };
const charts = [...document.querySelectorAll(".chart")].map((element) => {
  const { views, rows } = JSON.parse(element.textContent);
  const menu = element.closest("section").querySelector("select.views");
  let drawn = Promise.resolve();
  const draw = () => (drawn = drawn.then((earlier) => {
    earlier?.finalize();
    return vegaEmbed(element, { ...views[menu.value], datasets: { rows } }, options);
  }));
  menu.addEventListener("change", draw);
  return draw;
});
for (const draw of charts) await draw();
document.body.dataset.drawn = "true";
