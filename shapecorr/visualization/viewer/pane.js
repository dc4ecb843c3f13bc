const RUN = 3 * 4096; // indices that share a bounding box, which spares most of them a ray test
const FIELD = 1.05; // half the narrower side of the view, around a shape of radius one
const TORN = 6; // times its length; an edge stretched more spans a jump in the map
const CLOSE_UP = 4; // a zoom

// One shape with its camera and markers. Points are in the shape's unit ball.
class Pane {
  constructor(figure, palette, isTarget = false) {
    Object.assign(this, { figure, palette, isTarget, runs: [] });
    this.canvas = figure.querySelector("canvas");
    this.readout = figure.querySelector("output");
    this.renderer = new THREE.WebGLRenderer({ canvas: this.canvas, antialias: true, alpha: true });
    this.camera = new THREE.OrthographicCamera(-1, 1, 1, -1, 0, 20);
    this.view = new Trackball(this.camera, this.canvas);
    this.view.addEventListener("move", () => this.redraw());

    this.markers = new THREE.Group();
    this.stage = new THREE.Group().add(this.markers);
    this.scene = new THREE.Scene().add(this.stage);
    this.cursor = this.mark("#111", "", new THREE.Vector3(), 16);
    this.center = this.mark(COLORS.chosen, "+", new THREE.Vector3(), 18);
    this.cursor.visible = this.center.visible = false;
    new ResizeObserver(() => this.#resize()).observe(this.canvas);
  }

  // In place of the shape before. Gives way, and returns false, if another is asked for meanwhile.
  async show(shape) {
    this.wanted = shape;
    const geometry = await unpackGeometry(shape);
    const skin = shape.skin ? await unpackSkin(shape.skin) : null;
    if (this.wanted !== shape) return false;
    for (const run of this.runs) run.removeFromParent().geometry.dispose();
    this.material?.dispose();
    const { palette, isTarget } = this;
    this.material = surfaceMaterial(palette, { isTarget, isCloud: !shape.faces, skin });
    Object.assign(this, { shape, geometry });
    this.figure.querySelector("b").textContent = shape.name;
    this.toFile = shape.toFile && new THREE.Matrix4().fromArray(shape.toFile);
    this.stage.add(...(this.runs = this.#split()));
    this.redraw();
    return true;
  }

  mark(color, label, point, pixels = 24) {
    const marker = new Marker(color, label, pixels);
    marker.position.copy(point);
    this.markers.add(marker);
    return marker;
  }

  paint(name) {
    this.material.uniforms.showsChecker.value = name === "checker";
    this.material.uniforms.showsConfidence.value = name === "confidence";
    this.material.uniforms.showsSkin.value = name === "texture";
    this.redraw();
  }

  // This and the next move the shape and not the camera, so that linked cameras stay equal.
  centerOn(point, { marked = false } = {}) {
    const turned = point.clone().applyQuaternion(this.stage.quaternion);
    this.stage.position.subVectors(this.view.target, turned);
    this.center.position.copy(point);
    this.center.visible = marked;
    this.view.holdsCenter = point.length() > 0;
    this.redraw();
  }

  closeUp(point, side) {
    const [origin, up] = [new THREE.Vector3(), new THREE.Vector3(0, 1, 0)];
    const turn = new THREE.Matrix4().lookAt(side, origin, up);
    this.stage.quaternion.setFromRotationMatrix(turn).invert();
    this.camera.zoom = CLOSE_UP;
    this.centerOn(point);
  }

  reset() {
    this.view.reset();
    this.stage.quaternion.identity();
    this.centerOn(new THREE.Vector3());
  }

  // Marks a point and writes its coordinates; without one, clears the mark.
  point(point, remark = "") {
    this.cursor.visible = Boolean(point);
    if (point) this.cursor.position.copy(point);
    const place = point ? this.inFile(point, 4).join(", ") : "";
    this.readout.textContent = `${place}\n${remark}`.trim();
    this.redraw();
  }

  // The file's own coordinates, to so many digits of the shape's size however far off it lies.
  inFile(point, digits) {
    const decimals = digits - Math.ceil(Math.log10(this.toFile.getMaxScaleOnAxis()));
    const coordinates = point.clone().applyMatrix4(this.toFile).toArray();
    return coordinates.map((each) => each.toFixed(Math.min(Math.max(decimals, 0), 100)));
  }

  lengthInFile(length) {
    return Number((length * this.toFile.getMaxScaleOnAxis()).toPrecision(2));
  }

  fromFile(coordinates) {
    return new THREE.Vector3(...coordinates).applyMatrix4(this.toFile.clone().invert());
  }

  // What lies under the pointer: {point}, and if it has a match {twin, confidence, error}.
  pick({ offsetX, offsetY }) {
    const { clientWidth, clientHeight } = this.canvas;
    const caster = new THREE.Raycaster();
    caster.params.Points.threshold = this.#dotSize() / 2;
    this.camera.updateProjectionMatrix();
    this.camera.updateMatrixWorld();
    this.stage.updateMatrixWorld();
    caster.setFromCamera(
      { x: (2 * offsetX) / clientWidth - 1, y: 1 - (2 * offsetY) / clientHeight },
      this.camera,
    );
    const [hit] = caster.intersectObjects(this.runs);
    if (!hit) return null;
    const corners = hit.face
      ? [hit.face.a, hit.face.b, hit.face.c].map((vertex, i) =>
          this.#corner(vertex, hit.barycoord.getComponent(i)),
        )
      : [this.#corner(hit.index, 1)];
    const point = blend(corners, "point");

    // Across a jump in the map, a blend would lie in mid-air: the nearest corner's side counts.
    const nearest = corners.reduce((a, b) => (b.weight > a.weight ? b : a));
    if (!nearest.matched) return { point };
    const together = corners.filter(
      (each) =>
        each.matched &&
        each.twin.distanceTo(nearest.twin) <= TORN * each.point.distanceTo(nearest.point),
    );
    return { ...nearest, point, twin: blend(together, "twin") };
  }

  // The {distance, normal} at which a ray first meets the shape, if it does.
  cast(origin, direction) {
    const caster = new THREE.Raycaster(origin, direction);
    caster.params.Points.threshold = (this.shape.spacing ?? 0) / 2;
    this.stage.updateMatrixWorld();
    const [hit] = caster.intersectObjects(this.runs);
    if (!hit) return null;
    const { normal } = this.geometry.attributes;
    const own = hit.face?.normal ?? new THREE.Vector3().fromBufferAttribute(normal, hit.index);
    return { distance: hit.distance, normal: own };
  }

  redraw() {
    this.frame ??= requestAnimationFrame(() => {
      this.frame = null;
      if (!this.shape) return;
      this.camera.updateProjectionMatrix();
      const toCamera = this.camera.getWorldDirection(new THREE.Vector3()).negate();
      toCamera.applyQuaternion(this.stage.quaternion.clone().invert());
      for (const marker of this.markers.children) marker.face(toCamera, this.view.pixelSize);
      this.material.uniforms.pointSize.value =
        (devicePixelRatio * this.#dotSize()) / this.view.pixelSize;
      this.renderer.render(this.scene, this.camera);
    });
  }

  #split() {
    const { attributes, index } = this.geometry;
    const runs = [];
    for (let start = 0; start < index.count; start += RUN) {
      const run = Object.assign(new THREE.BufferGeometry(), {
        attributes,
        index,
        boundingBox: new THREE.Box3(),
      });
      run.setDrawRange(start, RUN);
      const point = new THREE.Vector3();
      for (const vertex of index.array.subarray(start, start + RUN)) {
        run.boundingBox.expandByPoint(point.fromBufferAttribute(attributes.position, vertex));
      }
      run.boundingSphere = run.boundingBox.getBoundingSphere(new THREE.Sphere());
      runs.push(new (this.shape.faces ? THREE.Mesh : THREE.Points)(run, this.material));
    }
    return runs;
  }

  #corner(vertex, weight) {
    const { position, twin, matched, confidence, error } = this.geometry.attributes;
    return {
      weight,
      point: new THREE.Vector3().fromBufferAttribute(position, vertex),
      twin: new THREE.Vector3().fromBufferAttribute(twin, vertex),
      matched: matched.getX(vertex) > 0,
      confidence: confidence.getX(vertex),
      error: error.getX(vertex),
    };
  }

  #resize() {
    const { clientWidth: width, clientHeight: height } = this.canvas;
    const half = FIELD / Math.min(width, height);
    Object.assign(this.camera, {
      left: -half * width,
      right: half * width,
      top: half * height,
      bottom: -half * height,
    });
    this.renderer.setDrawingBufferSize(width, height, devicePixelRatio);
    this.redraw();
  }

  // Wide enough that a cloud's points close up to a surface.
  #dotSize() {
    return Math.max(1.3 * (this.shape.spacing ?? 0), 2 * this.view.pixelSize);
  }
}

function blend(corners, key) {
  const sum = corners.reduce(
    (total, each) => total.addScaledVector(each[key], each.weight),
    new THREE.Vector3(),
  );
  return sum.divideScalar(corners.reduce((total, each) => total + each.weight, 0));
}
