const SYMBOLS = [
  "M-5 0a5 5 0 1 0 10 0a5 5 0 1 0-10 0", // a disc
  "M-4.5-4.5h9v9h-9z", // a square
  "M0-6.5L6 4.5H-6z", // a triangle
  "M0-6.5L6.5 0 0 6.5-6.5 0z", // a diamond
  "M0 6.5L6-4.5H-6z", // a triangle on its tip
  "M-2-6h4v4h4v4h-4v4h-4v-4h-4v-4h4z", // a cross
];
const UNKNOWN = { d: SYMBOLS[0], fill: "#bbb" };

// A colouring gives each cell of a column its `look`, and has the elements of a `legend`.
function coloringOf(header, cells, { fewNumbers, colors, ramp }, onChoice) {
  const labels = [...new Set(cells.map((cell) => cell.textContent))];
  const isMeasure = "numbers" in header.dataset && labels.filter(Boolean).length > fewNumbers;
  return isMeasure ? byMeasure(cells, ramp) : byGroup(labels, colors, onChoice);
}

function byGroup(labels, colors, onChoice) {
  const groups = labels.filter(Boolean).sort(ALPHABET.compare);
  const looks = new Map(
    groups.map((label, index) => {
      const symbol = SYMBOLS[Math.floor(index / colors.length) % SYMBOLS.length];
      return [label, { d: symbol, fill: colors[index % colors.length] }];
    }),
  );
  if (labels.includes("")) looks.set("", UNKNOWN);
  const legend = [...looks].map(([value, look]) => {
    const button = create("button", { value, onclick: () => onChoice(value) });
    button.append(keyed(drawn("path", look)), value || "not given");
    return button;
  });
  return { look: (cell) => looks.get(cell.textContent), legend };
}

function byMeasure(cells, ramp) {
  const known = cells.filter((cell) => cell.textContent).sort((a, b) => numberIn(a) - numberIn(b));
  const ends = [known[0], known.at(-1)];
  const [low, high] = ends.map(numberIn);
  const shade = (cell) => Math.round(((numberIn(cell) - low) / (high - low)) * (ramp.length - 1));
  const bar = create("div", { id: "ramp" });
  bar.style.background = `linear-gradient(to right, ${ramp}) top / 100% 12px no-repeat`;
  bar.append(...ends.map(({ textContent }) => create("span", { textContent })));
  const blank = create("span", { hidden: known.length === cells.length });
  blank.append(keyed(drawn("path", UNKNOWN)), "not given");
  return {
    look: (cell) => (cell.textContent ? { ...UNKNOWN, fill: ramp[shade(cell)] } : UNKNOWN),
    legend: [bar, blank],
  };
}

function keyed(mark) {
  return drawn("svg", { width: 20, height: 20, viewBox: "-10 -10 20 20" }, mark);
}
