// The pairs clicked so far. A pin is two lists of coordinates, each in its own file's frame.
class Pins {
  constructor(panes, { pins, pinColumns, strainedPins, pinsAreIdle, command }) {
    Object.assign(this, { panes, columns: pinColumns, command, markers: [], history: [] });
    this.pairs = this.saved = pins.map((row) => [row.slice(0, 3), row.slice(3)]);
    this.strained = new Set(strainedPins.map((index) => this.pairs[index]));
    this.idle = new Set(pinsAreIdle ? this.pairs : []);
    this.cancel();
  }

  get unsaved() {
    return String(this.pairs) !== String(this.saved);
  }

  // Either end may come first, and a second click on the same shape moves it.
  place(side, point) {
    this.begun[side] = this.panes[side].inFile(point, 6);
    if (this.begun.every(Boolean)) this.#change([...this.pairs, this.begun]);
    else this.#show();
  }

  cancel() {
    this.begun = [null, null];
    this.#show();
  }

  undo() {
    if (!this.begun.some(Boolean)) this.pairs = this.history.pop() ?? this.pairs;
    this.cancel();
  }

  download() {
    const lines = [this.columns, ...this.pairs.map((pair) => pair.flat())].map((row) => `${row}\n`);
    const href = URL.createObjectURL(new Blob(lines, { type: "text/csv" }));
    create("a", { href, download: "pins.csv" }).click();
    this.saved = this.pairs;
    const [words, textContent] = this.command
      ? ["Put pins.csv in the folder where you ran shapecorr, and run there: ", this.command]
      : ["To apply them, call view again without a map, and with ", 'pins="pins.csv"'];
    element("help").replaceChildren(words, create("code", { textContent }));
  }

  #change(pairs) {
    this.history.push(this.pairs);
    this.pairs = pairs;
    this.cancel();
  }

  #show() {
    for (const marker of this.markers.splice(0)) marker.discard();
    [...this.pairs, this.begun].forEach((pair, index) => {
      const kind = pair === this.begun ? "chosen" : this.strained.has(pair) ? "doubt" : "plain";
      this.panes.forEach((pane, side) => {
        const point = pair[side] && pane.fromFile(pair[side].map(Number));
        if (point) this.markers.push(pane.mark(COLORS[kind], index + 1, point));
      });
    });
    for (const pane of this.panes) pane.redraw();

    const begun = this.begun.some(Boolean);
    const note = this.#note();
    Object.assign(element("pin-note"), { textContent: note, hidden: !note });
    element("pins").replaceChildren(...this.pairs.map((pair, index) => this.#listed(pair, index)));
    element("download").disabled = this.pairs.length === 0;
    element("undo").disabled = !begun && this.history.length === 0;
    element("prompt").textContent = begun
      ? "Now click it on the other shape. Esc cancels."
      : "To make a pin, click a point on either shape.";
  }

  // Of the pins that are still there, by the numbers that they have now.
  #note() {
    if (this.pairs.some((pair) => this.idle.has(pair))) {
      return "The pins are shown, but do not change a saved map. Drop --map to apply them.";
    }
    const numbers = this.pairs.flatMap((pair, index) => (this.strained.has(pair) ? index + 1 : []));
    if (!numbers.length) return "";
    return `The map is strained at pin ${numbers.join(", ")}. Check that both ends are the same point.`;
  }

  #listed(pair, index) {
    const item = create("li");
    item.append(
      create("button", {
        textContent: `${index + 1} ×`,
        title: `Remove pin ${index + 1}`,
        className: this.strained.has(pair) ? "unreliable" : "",
        // The second click of a double click would land on the next pin's button.
        onclick: ({ detail }) => detail > 1 || this.#change(this.pairs.toSpliced(index, 1)),
      }),
    );
    return item;
  }
}
