const COLORS = { plain: "#2459b3", chosen: "#d9480f", doubt: "#b3261e", faint: "#777" };

const element = (id) => document.getElementById(id);
const create = (tag, properties) => Object.assign(document.createElement(tag), properties);

// All that the page says in words still stands.
if (!create("canvas").getContext("webgl2")) {
  element("prompt").textContent =
    "This browser has no WebGL 2, so the shapes cannot be shown. Turn on its hardware " +
    "acceleration, or use another browser.";
  element("prompt").className = "unreliable";
}
