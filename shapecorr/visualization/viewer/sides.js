const SIDES = 48; // directions that are tried
const GRAZE = 0.03; // a ray that meets the shape this near a point has reached it
const AFAR = 3;

// Of the directions from which least hides the point, one that is central and faces it squarely.
// A normal alone will not do: it may point inward, or at another limb.
function bestSide(pane, point, preferred) {
  const views = evenDirections(SIDES).map((side) => {
    const hit = pane.cast(point.clone().addScaledVector(side, AFAR), side.clone().negate());
    if (!hit) return { side, depth: 0, squareness: 0 };
    const depth = Math.max(AFAR - hit.distance, 0); // below what the ray meets first
    return { side, depth, squareness: Math.abs(hit.normal.dot(side)) };
  });
  const least = Math.min(...views.map(({ depth }) => depth));
  const free = views.filter(({ depth }) => depth < least + GRAZE);
  // A quarter of all directions lie within 60 degrees of one.
  const openness = (side) => free.filter((each) => each.side.dot(side) > 0.5).length / (SIDES / 4);
  const merit = ({ side, squareness }) => squareness + openness(side) + side.dot(preferred) / 2;
  return free.sort((a, b) => merit(b) - merit(a))[0].side;
}

// Along a Fibonacci spiral.
function evenDirections(length) {
  return Array.from({ length }, (_, i) => {
    const [polar, around] = [Math.acos(1 - (2 * i + 1) / length), i * Math.PI * (3 - Math.sqrt(5))];
    return new THREE.Vector3().setFromSphericalCoords(1, polar, around);
  });
}
