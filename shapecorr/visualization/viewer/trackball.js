const CLICK_SLACK = 4; // pixels that a pointer may slip during a click; more is a drag
const DOUBLE_CLICK = 400; // milliseconds
const ZOOMS = [0.3, 200];

// Turns an orthographic camera freely about a target, with a mouse or fingers.
class Trackball extends EventTarget {
  constructor(camera, canvas) {
    super();
    Object.assign(this, { camera, canvas, target: new THREE.Vector3(), pointers: new Map() });
    canvas.onpointerdown = (event) => this.#press(event);
    canvas.onpointermove = (event) => this.#move(event);
    canvas.onpointerup = canvas.onpointercancel = (event) => this.#release(event);
    canvas.oncontextmenu = (event) => event.preventDefault();
    canvas.onwheel = (event) => {
      event.preventDefault();
      const pixels = event.deltaY * (event.deltaMode ? 16 : 1);
      const about = this.holdsCenter ? this.#middle() : this.#spot(event);
      this.#zoom(Math.exp(-pixels / 600), about);
    };
    this.reset();
  }

  get pixelSize() {
    return (2 * this.camera.top) / this.camera.zoom / this.canvas.clientHeight;
  }

  reset() {
    this.camera.quaternion.identity();
    this.camera.zoom = 1;
    this.target.set(0, 0, 0);
    this.holdsCenter = false; // if so, zooming keeps the middle of the view and not the pointer
    this.#changed();
  }

  // About the screen's axes, by these angles.
  turn(x, y, z) {
    const axis = new THREE.Vector3(x, y, z);
    const angle = axis.length();
    const step = this.camera.quaternion.clone().setFromAxisAngle(axis.normalize(), angle);
    this.camera.quaternion.multiply(step).normalize();
    this.#changed();
  }

  // Looks at its own shape from that side.
  face(direction) {
    this.camera.quaternion.setFromUnitVectors(new THREE.Vector3(0, 0, 1), direction);
    this.#changed();
  }

  // A mirror image is seen as in a mirror that stands between the two.
  follow({ camera, target, holdsCenter }, mirrored) {
    this.holdsCenter &&= holdsCenter;
    const side = mirrored ? -1 : 1;
    const { x, y, z, w } = camera.quaternion;
    this.camera.quaternion.set(x, side * y, side * z, w);
    this.camera.zoom = camera.zoom;
    this.target.set(side * target.x, target.y, target.z);
    this.#place();
  }

  #press(event) {
    this.canvas.setPointerCapture(event.pointerId);
    this.pointers.set(event.pointerId, this.#spot(event));
    this.pressed = this.pointers.size === 1 && event.button === 0 ? event : null;
  }

  #move(event) {
    const [before, now] = [this.pointers.get(event.pointerId), this.#spot(event)];
    if (!before) return this.#tell("hover", event);
    if (this.pressed && apart(event, this.pressed) <= CLICK_SLACK) return;
    this.pressed = null;
    this.pointers.set(event.pointerId, now);
    const [dx, dy] = [now.x - before.x, now.y - before.y];
    const other = [...this.pointers.values()].find((each) => each !== now);
    const radians = Math.PI / Math.min(this.canvas.clientWidth, this.canvas.clientHeight);
    if (other) {
      this.holdsCenter = false;
      this.#pan(dx / 2, dy / 2);
      this.#zoom(apart(now, other) / apart(before, other) || 1, other);
    } else if (event.buttons & 6) {
      this.holdsCenter = false;
      this.#pan(dx, dy);
    } else if (event.shiftKey) this.turn(0, 0, dx * radians);
    else this.turn(-dy * radians, -dx * radians, 0);
  }

  // The second click of a double click is none.
  #release(event) {
    this.pointers.delete(event.pointerId);
    if (!this.pressed || event.type === "pointercancel") return;
    const { last } = this;
    [this.last, this.pressed] = [event, null];
    const soon = last && event.timeStamp - last.timeStamp < DOUBLE_CLICK;
    if (!soon || apart(event, last) > CLICK_SLACK) this.#tell("tap", event);
  }

  #spot({ offsetX, offsetY }) {
    return { x: offsetX, y: offsetY };
  }

  #middle() {
    return { x: this.canvas.clientWidth / 2, y: this.canvas.clientHeight / 2 };
  }

  #pan(dx, dy) {
    const step = new THREE.Vector3(-dx, dy, 0).applyQuaternion(this.camera.quaternion);
    this.target.addScaledVector(step, this.pixelSize);
    this.#changed();
  }

  // What lies under this pixel stays there.
  #zoom(factor, { x, y }) {
    const [dx, dy] = [x - this.#middle().x, y - this.#middle().y];
    this.#pan(-dx, -dy);
    this.camera.zoom = Math.min(Math.max(this.camera.zoom * factor, ZOOMS[0]), ZOOMS[1]);
    this.#pan(dx, dy);
  }

  #place() {
    this.camera.position.set(0, 0, 10).applyQuaternion(this.camera.quaternion).add(this.target);
    this.#tell("move");
  }

  #changed() {
    this.#place();
    this.#tell("change");
  }

  #tell(type, detail) {
    this.dispatchEvent(new CustomEvent(type, { detail }));
  }
}

function apart(one, other) {
  return Math.hypot(one.x - other.x, one.y - other.y);
}
