const MARGINS = { left: 66, right: 14, top: 8, bottom: 44 }; // pixels, as are the next two
const TICK_GAP = 90;
const REACH = 24; // from the pointer to a dot that it means
const PADDING = 1.12; // times the span of the dots

function drawn(tag, attributes, ...children) {
  const shape = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, value);
  shape.append(...children);
  return shape;
}

// Dots on two axes. Each is {x, y, mark, name}: its values, its drawing, and any text beside it.
class Scatter {
  constructor(svg) {
    Object.assign(this, { svg, dots: [], pointer: drawn("circle", { id: "pointer", r: 11 }) });
  }

  draw(dots, titles, sameScale) {
    const { width, height } = this.svg.getBoundingClientRect();
    const [left, right] = [MARGINS.left, width - MARGINS.right];
    const [top, bottom] = [MARGINS.top, height - MARGINS.bottom];
    const across = new Axis(dots.map(({ x }) => x), left, right);
    const up = new Axis(dots.map(({ y }) => y), bottom, top);
    if (sameScale) across.scale = up.scale = Math.min(across.scale, up.scale);

    const title = (words, transform) => drawn("text", { class: "title", transform }, words);
    this.svg.replaceChildren(
      ...across.ticks().flatMap(([x, words]) => [
        drawn("line", { x1: x, x2: x, y1: top, y2: bottom }),
        drawn("text", { x, y: bottom + 11 }, words),
      ]),
      ...up.ticks().flatMap(([y, words]) => [
        drawn("line", { x1: left, x2: right, y1: y, y2: y }),
        drawn("text", { x: left - 5, y, style: "text-anchor: end" }, words),
      ]),
      title(titles[0], `translate(${(left + right) / 2} ${height - 11})`),
      title(titles[1], `translate(9 ${(top + bottom) / 2}) rotate(-90)`),
    );
    this.dots = dots.map((dot) => ({ ...dot, left: across.pixel(dot.x), top: up.pixel(dot.y) }));
    for (const { mark, left, top } of this.dots) {
      this.svg.append(drawn("g", { transform: `translate(${left} ${top})` }, mark));
    }
    this.#writeNames(width);
  }

  nearest({ clientX, clientY }) {
    const { x, y } = this.svg.getBoundingClientRect();
    const distance = ({ left, top }) => Math.hypot(x + left - clientX, y + top - clientY);
    const near = this.dots.filter((dot) => distance(dot) < REACH);
    return near.sort((a, b) => distance(a) - distance(b))[0];
  }

  pointAt(dot) {
    if (!dot) return this.pointer.remove();
    this.pointer.setAttribute("transform", `translate(${dot.left} ${dot.top})`);
    this.svg.append(this.pointer);
  }

  // On either side of its dot; a name that would cover a named dot or another name is left out.
  #writeNames(width) {
    const named = this.dots.filter((dot) => dot.name);
    const taken = named.map(({ left, top }) => ({ top, start: left, end: left }));
    for (const { name, left, top } of named) {
      const text = this.svg.appendChild(drawn("text", { class: "name", y: top }, name));
      const length = text.getComputedTextLength();
      const covers = (start, other) =>
        Math.abs(other.top - top) < 12 && other.start < start + length && start < other.end;
      const start = [left + 11, left - 11 - length].find(
        (x) => x > 0 && x + length < width && !taken.some((other) => covers(x, other)),
      );
      if (start === undefined) text.remove();
      else {
        text.setAttribute("x", start);
        taken.push({ top, start, end: start + length });
      }
    }
  }
}

// Lays values between two pixels.
class Axis {
  constructor(values, from, to) {
    const [low, high] = values.length ? [Math.min(...values), Math.max(...values)] : [0, 0];
    Object.assign(this, { from, to, middle: (low + high) / 2, length: Math.abs(to - from) });
    this.scale = this.length / (PADDING * (high - low || Math.abs(low) || 1));
  }

  pixel(value) {
    const offset = (value - this.middle) * this.scale;
    return (this.from + this.to) / 2 + Math.sign(this.to - this.from) * offset;
  }

  // Pixels and their labels, in steps of 1, 2 or 5 times a power of ten.
  ticks() {
    const wanted = TICK_GAP / this.scale;
    const power = 10 ** Math.floor(Math.log10(wanted));
    const step = power * [1, 2, 5, 10].find((factor) => 1.6 * factor * power > wanted);
    const half = this.length / this.scale / 2;
    const first = Math.ceil((this.middle - half) / step);
    const length = Math.floor((this.middle + half) / step) - first + 1;
    const values = Array.from({ length }, (_, i) => Number(((first + i) * step).toPrecision(12)));
    return values.map((value) => [this.pixel(value), value]);
  }
}
