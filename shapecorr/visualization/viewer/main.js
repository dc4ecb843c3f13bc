const CLICK_SLACK = 4; // pixels that a pointer may slip during a click; more is a drag

const element = (id) => document.getElementById(id);
const scene = JSON.parse(element("scene").textContent);
const panes = await Promise.all(
  scene.shapes.map(async (shape, side) => {
    const material = surfaceMaterial(scene.palette, {
      isTarget: side === 1,
      isCloud: !shape.faces,
    });
    return new Pane(
      document.querySelectorAll("figure")[side],
      shape,
      await unpackGeometry(shape),
      material,
    );
  }),
);
const pins = new Pins(panes, scene.pins, scene.pinColumns);
let pointed = []; // the point under the pointer and its match, by side

function describe() {
  const css = (color) => `rgb(${color.map((channel) => 255 * channel)})`;
  document.title = scene.shapes.map((shape) => shape.name).join(" → ");
  element("verdict").textContent = scene.verdict;
  element("verdict").classList.toggle("unreliable", scene.verdict.startsWith("Unreliable"));
  element("ramp").style.background = `linear-gradient(to right, ${scene.palette.ramp.map(css)})`;
  element("no-match").style.background = css(scene.palette.noMatch);
}

function offerPaints() {
  for (const choice of document.getElementsByName("paint")) {
    choice.disabled = choice.value === "confidence" && !scene.hasConfidence;
    choice.checked = choice.value === scene.paint;
    choice.onchange = () => panes.forEach((pane) => pane.paint(choice.value));
    if (choice.checked) choice.onchange();
  }
}

function pointAt(side, hit) {
  pointed = side === 0 ? [hit?.point, hit?.twin] : [hit?.twin, hit?.point];
  const confidence =
    hit?.twin && scene.hasConfidence ? `confidence ${hit.confidence.toFixed(2)}` : "";
  panes[side].point(hit?.point);
  panes[1 - side].point(hit?.twin, hit && !hit.twin ? "no match" : confidence);
}

function listen(pane, side) {
  let pressed = null;
  pane.controls.addEventListener(
    "change",
    () => element("linked").checked && panes[1 - side].follow(pane),
  );
  pane.canvas.onpointerdown = (event) => (pressed = event);
  pane.canvas.onpointermove = (event) => event.buttons || pointAt(side, pane.pick(event));
  pane.canvas.onpointerleave = () => pointAt(side, null);
  pane.canvas.onpointerup = (event) => {
    const slip = pressed ? Math.hypot(event.x - pressed.x, event.y - pressed.y) : Infinity;
    const hit = event.button === 0 && slip <= CLICK_SLACK && pane.pick(event);
    if (hit) pins.place(side, hit.point);
    pressed = null;
  };
}

describe();
offerPaints();
panes.forEach(listen);
element("linked").onchange = ({ target }) => target.checked && panes[1].follow(panes[0]);
element("reset").onclick = () => panes.forEach((pane) => pane.reset());
element("download").onclick = () => pins.download();
document.onkeydown = ({ key, ctrlKey, metaKey }) => {
  if (key === "Escape") pins.cancel();
  if (key.toLowerCase() === "f" && !ctrlKey && !metaKey) {
    pointed.forEach((point, side) => point && panes[side].centerOn(point));
  }
};
