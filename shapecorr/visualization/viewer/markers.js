const COLORS = { plain: "#2459b3", chosen: "#d9480f", doubt: "#b3261e", faint: "#777" };

// A labelled disc that keeps its size on the screen, and is faint where the shape hides it.
class Marker extends THREE.Group {
  constructor(color, label, pixels) {
    super();
    this.pixels = pixels;
    const pen = create("canvas", { width: 64, height: 64 }).getContext("2d");
    Object.assign(pen, { fillStyle: color, strokeStyle: "#fff", lineWidth: 8 });
    pen.arc(32, 32, 27, 0, 2 * Math.PI);
    pen.fill();
    pen.stroke();
    Object.assign(pen, {
      fillStyle: "#fff",
      font: "bold 32px sans-serif",
      textAlign: "center",
      textBaseline: "middle",
    });
    pen.fillText(label, 32, 34, 42);
    this.map = new THREE.CanvasTexture(pen.canvas);
    this.map.colorSpace = THREE.SRGBColorSpace;
    for (const look of [{ opacity: 0.35, depthTest: false }, {}]) {
      this.add(
        new THREE.Sprite(new THREE.SpriteMaterial({ map: this.map, depthWrite: false, ...look })),
      );
    }
  }

  // The disc floats a little toward the camera, so that the surface around it does not cut it.
  face(toCamera, pixelSize) {
    const size = this.pixels * pixelSize;
    for (const sprite of this.children) {
      sprite.scale.setScalar(size);
      sprite.position.copy(toCamera).multiplyScalar(Math.max(size, 0.02));
    }
  }

  discard() {
    this.removeFromParent();
    this.map.dispose();
    for (const sprite of this.children) sprite.material.dispose();
  }
}
