const ALPHABET = new Intl.Collator("en", { numeric: true }); // which puts L2 before L10

const numberIn = (cell) => Number(cell.dataset.number); // NaN if it holds none

// Numbers start with the largest, and a second click turns the order round. Blanks come last.
function sortBy(header) {
  const { cellIndex } = header;
  const isNumeric = "numbers" in header.dataset;
  const descending = header.ariaSort ? header.ariaSort === "ascending" : isNumeric;
  for (const each of header.parentNode.cells) each.ariaSort = null;
  header.ariaSort = descending ? "descending" : "ascending";

  const compare = (a, b) =>
    isNumeric ? numberIn(a) - numberIn(b) : ALPHABET.compare(a.textContent, b.textContent);
  const order = (a, b) => !a.textContent - !b.textContent || compare(a, b) * (descending ? -1 : 1);
  const [body] = header.closest("table").tBodies;
  body.append(...[...body.rows].sort((a, b) => order(a.cells[cellIndex], b.cells[cellIndex])));
}

for (const header of document.querySelectorAll("th")) header.onclick = () => sortBy(header);
