const { labels, palette } = JSON.parse(element("scene").textContent);
const rows = [...document.querySelectorAll("#specimens article")];
const panes = [...document.querySelectorAll("figure")].map((each) => new Pane(each, palette));
const shown = []; // the template and the specimen
const markers = [];
let [row, landmark] = [null, null];

// A specimen is unpacked only when it is chosen, so that hundreds open at once.
async function show(side, holder) {
  const specimen = JSON.parse(holder.textContent);
  if (!(await panes[side].show(specimen.shape))) return;
  shown[side] = specimen;
  refresh();
}

async function choose(next) {
  const holder = next?.querySelector("script");
  if (!holder) return;
  row?.removeAttribute("aria-current");
  (row = next).setAttribute("aria-current", "true");
  row.focus({ preventScroll: true }); // or its outline would stay on the one that was clicked
  row.scrollIntoView({ block: "nearest" });
  await show(1, holder);
}

function refresh() {
  for (const marker of markers.splice(0)) marker.discard();
  const own = shown[1] ?? shown[0];
  shown.forEach(({ points }, side) => {
    const pane = panes[side];
    points.forEach((point, index) => {
      if (!point) return;
      const color = index === landmark ? "chosen" : (own.states[index]?.color ?? "plain");
      const pixels = index === landmark ? 28 : points.length > 100 ? 12 : 20;
      markers.push(pane.mark(COLORS[color], index + 1, new THREE.Vector3(...point), pixels));
    });
    const point = points[landmark] ?? shown[0].points[landmark];
    pane.centerOn(new THREE.Vector3(...(point ?? [])));
    pane.readout.textContent = side && landmark !== null ? own.states[landmark].words : "";
  });
  element("landmarks").replaceChildren(...own.states.map(listed));
}

function listed({ color, words }, index) {
  const button = create("button", {
    textContent: `${index + 1} ${labels[index]}`,
    title: words,
    className: color,
    ariaPressed: index === landmark,
    onclick: () => inspect(index === landmark ? null : index),
  });
  const item = create("li");
  item.append(button);
  return item;
}

function inspect(index) {
  landmark = index;
  panes[0].view.reset();
  if (index !== null) {
    panes[0].camera.zoom = CLOSE_UP;
    panes[0].view.face(new THREE.Vector3(...shown[0].normals[index]));
  }
  refresh();
}

function step(by) {
  const usable = rows.filter((each) => each.querySelector("script"));
  choose(usable[usable.indexOf(row) + by]);
}

panes.forEach(({ view }, side) => {
  view.addEventListener("change", () => panes[1 - side].view.follow(view, false));
});
element("previous").onclick = () => step(-1);
element("next").onclick = () => step(1);
for (const each of rows) each.onclick = each.onfocus = () => each === row || choose(each);
document.onkeydown = (event) => {
  const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (by) event.preventDefault(), step(by);
  if (event.key === "Escape") inspect(null);
};
await show(0, element("template"));
await choose(rows.find((each) => each.querySelector("script")));
element("prompt").textContent = "Click a landmark, and follow it with ↑ and ↓.";
