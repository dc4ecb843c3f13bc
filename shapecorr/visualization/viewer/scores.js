// The plot is a view of the table: any column colours it, and any column of numbers is an axis.
const MOST_NAMES = 40; // of the specimens found; with more, none is named in the plot

const settings = JSON.parse(element("scatter").textContent);
const table = element("scores").querySelector("table");
const headers = [...table.tHead.rows[0].cells];
const specimens = [...table.tBodies[0].rows].map((row, index) => ({
  row,
  name: settings.shortNames[index],
  isFlagged: settings.flagged[index],
  words: [...row.querySelectorAll("td:not([data-number])")].map((cell) => cell.textContent),
}));
const plot = new Scatter(element("plot"));
let group = null; // the entry of the legend that was clicked

const chosen = (id) => Number(element(id).value);
const titleOf = (column) => settings.components[column] ?? headers[column].textContent;
const ring = () => drawn("circle", { class: "ring", r: 8.5 });

function offer(id, columns, first) {
  element(id).append(...columns.map(({ cellIndex }) => new Option(titleOf(cellIndex), cellIndex)));
  element(id).value = first;
}

function isFound({ row, words }) {
  const text = words.join(" ").toLowerCase();
  const sought = element("search").value.toLowerCase().split(/\s+/);
  const inGroup = group === null || row.cells[chosen("color")].textContent === group;
  return inGroup && sought.every((word) => text.includes(word));
}

function refresh() {
  const [across, up, color] = ["across", "up", "color"].map(chosen);
  const shown = specimens.filter(({ isFlagged }) => element("flagged").checked || !isFlagged);
  const found = new Set(shown.filter(isFound));
  const cells = shown.map(({ row }) => row.cells[color]);
  const { look, legend } = coloringOf(headers[color], cells, settings, chooseGroup);

  const dots = shown.map((specimen) => {
    const { row, name, isFlagged } = specimen;
    const mark = drawn("g", { class: found.has(specimen) ? "found" : "dim" });
    mark.append(drawn("path", look(row.cells[color])), isFlagged ? ring() : "");
    const [x, y] = [across, up].map((column) => numberIn(row.cells[column]));
    return { x, y, mark, specimen, name: found.size <= MOST_NAMES && found.has(specimen) && name };
  });
  const placed = dots.filter(({ x, y }) => !isNaN(x + y));
  placed.sort((a, b) => found.has(a.specimen) - found.has(b.specimen)); // the last lie on top
  const areScores = [across, up].every((column) => column in settings.components);
  plot.draw(placed, [across, up].map(titleOf), areScores);

  showLegend(legend, shown.some(({ isFlagged }) => isFlagged));
  for (const specimen of specimens) specimen.row.hidden = !found.has(specimen);
  showCount(found.size, dots.length - placed.length);
  pointAt(null);
}

function chooseGroup(label) {
  group = label === group ? null : label;
  refresh();
}

function showLegend(entries, hasRings) {
  for (const entry of entries) entry.ariaPressed = entry.value === group || null;
  const rings = create("span", { hidden: !hasRings });
  rings.append(keyed(ring()), "kept out of the mean");
  element("legend").replaceChildren(rings, ...entries);
}

function showCount(found, unplaced) {
  const all = specimens.length;
  const count = found < all ? `${found} of ${all} specimens.` : `All ${all} specimens.`;
  const lacking = unplaced ? ` Not drawn, for lack of a value: ${unplaced}.` : "";
  element("count").textContent = `${count}${lacking} Click a heading to sort by it.`;
}

// Marks a specimen in the plot and in the table, and says who it is.
function pointAt(specimen) {
  const dot = plot.dots.find((each) => each.specimen === specimen);
  const tip = element("tip");
  plot.pointAt(dot);
  for (const each of specimens) each.row.ariaCurrent = each === specimen || null;
  tip.hidden = !dot;
  if (!dot) return;

  const { cells } = specimen.row;
  const columns = new Set([1, ...["color", "across", "up"].map(chosen)]);
  const lines = [...columns].map((at) => `${headers[at].textContent}: ${cells[at].textContent}`);
  tip.replaceChildren(create("b", { textContent: cells[0].textContent }), lines.join("\n"));
  const room = element("chart").clientWidth - tip.offsetWidth;
  const above = dot.top - 16 - tip.offsetHeight;
  tip.style.left = `${Math.max(0, Math.min(dot.left - tip.offsetWidth / 2, room))}px`;
  tip.style.top = `${above > 0 ? above : dot.top + 16}px`;
}

// Scrolls the table alone, so that the plot stays under the pointer.
function reveal({ row }) {
  table.parentNode.scrollTop = row.offsetTop - table.tHead.offsetHeight;
}

const measures = headers.filter((header) => "numbers" in header.dataset);
offer("across", measures, settings.across);
offer("up", measures, settings.up);
offer("color", headers.slice(1), settings.color);
element("flagged").parentNode.hidden = !settings.flagged.includes(true);
element("choices").oninput = ({ target }) => {
  if (target.id !== "search") group = null;
  refresh();
};
element("plot").onpointermove = (event) => pointAt(plot.nearest(event)?.specimen);
element("plot").onpointerleave = ({ pointerType }) => pointerType === "touch" || pointAt(null);
element("plot").onclick = (event) => {
  const specimen = plot.nearest(event)?.specimen;
  pointAt(specimen);
  if (specimen) reveal(specimen);
};
for (const specimen of specimens) specimen.row.onpointerenter = () => pointAt(specimen);
table.onpointerleave = element("plot").onpointerleave;
new ResizeObserver(refresh).observe(element("plot"));
