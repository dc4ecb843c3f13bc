const scene = JSON.parse(element("scene").textContent);
describe();
const panes = await Promise.all(
  scene.shapes.map(async (shape, side) => {
    const pane = new Pane(document.querySelectorAll("figure")[side], scene.palette, side === 1);
    await pane.show(shape);
    return pane;
  }),
);
const pins = new Pins(panes, scene);
let pointed = []; // the point under the pointer and its match, by side

function describe() {
  const css = (color) => `rgb(${color.map((channel) => 255 * channel)})`;
  document.title = scene.shapes.map((shape) => shape.name).join(" → ");
  element("verdict").textContent = scene.verdict;
  element("verdict").classList.toggle("unreliable", !scene.reliable);
  element("notes").prepend(...scene.notes.map((textContent) => create("li", { textContent })));
  element("ramp").style.background = `linear-gradient(to right, ${scene.palette.ramp.map(css)})`;
  element("no-match").style.background = css(scene.palette.noMatch);
}

function offerPaints() {
  for (const choice of document.getElementsByName("paint")) {
    choice.disabled = choice.value === "confidence" && !scene.hasConfidence;
    choice.parentNode.hidden = choice.value === "texture" && !scene.shapes[0].skin;
    choice.checked = choice.value === scene.paint;
    choice.onchange = () => panes.forEach((pane) => pane.paint(choice.value));
    if (choice.checked) choice.onchange();
  }
}

function markDoubts() {
  for (const { label, note, ends } of scene.doubts) {
    const points = ends.map((end, side) => panes[side].fromFile(end));
    points.forEach((point, side) => panes[side].mark(COLORS.doubt, label, point));
    const onclick = () => closeUp(points);
    const item = create("li");
    item.append(create("button", { textContent: `Show ${label}`, onclick }), ` ${note}`);
    element("notes").append(item);
  }
}

function closeUp(points) {
  for (const pane of panes) pane.reset();
  const side = bestSide(panes[0], points[0], new THREE.Vector3(0, 0, 1));
  const alike = side.clone().setX(scene.mirrored ? -side.x : side.x);
  panes[0].closeUp(points[0], side);
  panes[1].closeUp(points[1], bestSide(panes[1], points[1], alike));
  if (isPhone) element("findings").open = false;
}

function pointAt(side, hit) {
  pointed = side === 0 ? [hit?.point, hit?.twin] : [hit?.twin, hit?.point];
  const other = panes[1 - side];
  const error = hit?.error ? `, expected error ${other.lengthInFile(hit.error)}` : "";
  const known = hit?.twin && scene.hasConfidence;
  const remark = known ? `confidence ${hit.confidence.toFixed(2)}${error}` : "";
  panes[side].point(hit?.point);
  other.point(hit?.twin, hit && !hit.twin ? "no match" : remark);
}

function link(side) {
  if (element("linked").checked) panes[1 - side].view.follow(panes[side].view, scene.mirrored);
}

function listen(pane, side) {
  pane.view.addEventListener("change", () => link(side));
  pane.view.addEventListener("hover", ({ detail }) => pointAt(side, pane.pick(detail)));
  pane.view.addEventListener("tap", ({ detail }) => {
    const hit = pane.pick(detail);
    pointAt(side, hit);
    // A finger cannot hover, so its tap only points unless the user says otherwise.
    if (hit && (detail.pointerType !== "touch" || element("tap-pins").checked)) {
      pins.place(side, hit.point);
    }
  });
  pane.canvas.onpointerleave = ({ pointerType }) => pointerType === "touch" || pointAt(side, null);
}

offerPaints();
markDoubts();
panes.forEach(listen);
element("linked").onchange = () => link(0);
element("reset").onclick = () => panes.forEach((pane) => pane.reset());
element("roll").onclick = () => {
  for (const pane of element("linked").checked ? [panes[0]] : panes) {
    pane.view.turn(0, 0, Math.PI / 2);
  }
};
element("undo").onclick = () => pins.undo();
element("download").onclick = () => pins.download();
window.onbeforeunload = (event) => void (pins.unsaved && event.preventDefault());
document.onkeydown = ({ key, ctrlKey, metaKey }) => {
  const [letter, command] = [key.toLowerCase(), ctrlKey || metaKey];
  if (key === "Escape") pins.cancel();
  if (letter === "z" && command) pins.undo();
  if (letter === "f" && !command) {
    pointed.forEach((point, side) => point && panes[side].centerOn(point, { marked: true }));
  }
};
