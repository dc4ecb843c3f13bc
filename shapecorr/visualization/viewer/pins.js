// The pairs clicked so far. A pin is two lists of coordinates, each in its own file's frame.
class Pins {
  constructor(panes, rows, columns) {
    Object.assign(this, { panes, columns, markers: [] });
    this.pairs = rows.map((row) => [row.slice(0, 3), row.slice(3)]);
    this.cancel();
  }

  // Either end may come first, and a second click on the same shape moves it.
  place(side, point) {
    this.begun[side] = this.panes[side].inFile(point, 6);
    if (this.begun.every(Boolean)) {
      this.pairs.push(this.begun);
      this.begun = [null, null];
    }
    this.#show();
  }

  cancel() {
    this.begun = [null, null];
    this.#show();
  }

  download() {
    const lines = [this.columns, ...this.pairs.map((pair) => pair.flat())].map((row) => `${row}\n`);
    const href = URL.createObjectURL(new Blob(lines, { type: "text/csv" }));
    Object.assign(document.createElement("a"), { href, download: "pins.csv" }).click();
  }

  #show() {
    for (const marker of this.markers.splice(0)) marker.discard();
    [...this.pairs, this.begun].forEach((pair, index) => {
      this.panes.forEach((pane, side) => {
        if (!pair[side]) return;
        const marker = new Marker(pair === this.begun ? "#d9480f" : "#2459b3", index + 1, 24);
        marker.position.copy(pane.fromFile(pair[side].map(Number)));
        pane.markers.add(marker);
        this.markers.push(marker);
      });
    });
    for (const pane of this.panes) pane.redraw();

    document
      .getElementById("pins")
      .replaceChildren(...this.pairs.map((_, index) => this.#listed(index)));
    document.getElementById("download").disabled = this.pairs.length === 0;
    document.getElementById("prompt").textContent = this.begun.some(Boolean)
      ? "Now click it on the other shape. Esc cancels."
      : "To make a pin, click a point on either shape.";
  }

  #listed(index) {
    const button = Object.assign(document.createElement("button"), {
      textContent: `${index + 1} ×`,
      title: `Remove pin ${index + 1}`,
      onclick: () => {
        this.pairs.splice(index, 1);
        this.#show();
      },
    });
    const item = document.createElement("li");
    item.append(button);
    return item;
  }
}
