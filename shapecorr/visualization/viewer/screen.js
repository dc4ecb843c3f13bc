// All that the page says in words still stands.
if (!create("canvas").getContext("webgl2")) {
  element("prompt").textContent =
    "This browser has no WebGL 2, so the shapes cannot be shown. Turn on its hardware " +
    "acceleration, or use another browser.";
  element("prompt").className = "unreliable";
}

// On a phone, words start folded away, so that the shapes have the room.
const isPhone = matchMedia("(max-width: 700px), (max-height: 450px)").matches;
for (const each of document.querySelectorAll("details")) each.open = !isPhone;
