// The paints of paints.py under the light of still.py.

// Without `centroid`, antialiasing reads values from beyond the edges of tiny triangles.
const VARYINGS = `
  centroid varying vec3 place, seenNormal;
  centroid varying float known, sureness;
  centroid varying vec2 inFace;
  flat varying vec2 cutsAndFirst;
  varying vec3 seenPosition;`;

const VERTEX_SHADER = `
  uniform float pointSize;
  attribute vec3 twin;
  attribute vec4 texel;
  attribute float matched, confidence;
  ${VARYINGS}

  void main() {
    place = IS_TARGET ? position : twin;
    known = matched;
    sureness = confidence;
    inFace = texel.xy;
    cutsAndFirst = texel.zw;
    seenPosition = (modelViewMatrix * vec4(position, 1.0)).xyz;
    seenNormal = normalMatrix * normal;
    gl_Position = projectionMatrix * vec4(seenPosition, 1.0);
    gl_PointSize = pointSize;
  }`;

const FRAGMENT_SHADER = `
  uniform bool showsChecker, showsConfidence, showsSkin;
  uniform sampler2D skin;
  uniform vec3 box, noMatch, ramp[STOPS];
  uniform float checks;
  ${VARYINGS}
  const vec3 LIGHT = vec3(-0.36, 0.48, 0.8);

  vec3 painted() {
    if (showsConfidence) {
      float along = clamp(sureness, 0.0, 0.999) * float(STOPS - 1);
      return mix(ramp[int(along)], ramp[int(along) + 1], fract(along));
    }
    vec3 color = 0.58 + 0.42 * sin(radians(90.0) * clamp(place / box, -1.0, 1.0));
    color /= pow(max(color.r, max(color.g, color.b)), 0.6);
    if (!showsChecker) return color;
    // Each factor changes sign from one check to the next, over the width of a pixel.
    vec2 wave = cos(radians(180.0) * place.xy * checks);
    vec2 side = IS_CLOUD ? sign(wave) : clamp(2.0 * wave / (fwidth(wave) + 1e-6), -1.0, 1.0);
    return mix(0.8 * color, 0.88 + 0.12 * color, 0.5 + 0.5 * side.x * side.y);
  }

  // The texels are laid out by skins.py.
  vec3 skinColor() {
    int cuts = int(cutsAndFirst.x), width = textureSize(skin, 0).x;
    vec2 along = max(0.9999 * inFace, 0.0) * float(cuts);
    ivec2 cell = ivec2(along);
    if (fract(along.x) + fract(along.y) > 1.0) cell = cuts - 1 - cell;
    int at = int(cutsAndFirst.y) + cell.y * cuts + cell.x;
    return texelFetch(skin, ivec2(at % width, at / width), 0).rgb;
  }

  // Smooth except at creases, and on the viewer's side however the faces are wound.
  vec3 facing() {
    vec3 rounded = seenNormal / (length(seenNormal) + 1e-9);
    if (IS_CLOUD) return rounded.z < 0.0 ? -rounded : rounded;
    vec3 faceted = normalize(cross(normalize(dFdx(seenPosition)), normalize(dFdy(seenPosition))));
    float agreement = dot(rounded, faceted);
    return abs(agreement) > 0.5 ? sign(agreement) * rounded : faceted;
  }

  void main() {
    if (IS_CLOUD && length(gl_PointCoord - 0.5) > 0.5) discard;
    vec3 normal = facing();
    vec3 paint = showsSkin ? skinColor() : mix(noMatch, painted(), step(0.99, known));
    float diffuse = 0.36 + 0.44 * max(dot(normal, LIGHT), 0.0) + 0.26 * normal.z;
    float gloss = 0.07 * pow(max(dot(normal, normalize(LIGHT + vec3(0, 0, 1))), 0.0), 30.0);
    gl_FragColor = vec4(paint * diffuse + gloss, 1.0);
  }`;

function surfaceMaterial({ box, checks, noMatch, ramp }, { isTarget, isCloud, skin }) {
  const values = {
    box,
    checks,
    noMatch,
    ramp: ramp.flat(),
    skin,
    pointSize: 1,
    showsChecker: false,
    showsConfidence: false,
    showsSkin: false,
  };
  return new THREE.ShaderMaterial({
    vertexShader: VERTEX_SHADER,
    fragmentShader: FRAGMENT_SHADER,
    defines: { IS_TARGET: `${isTarget}`, IS_CLOUD: `${isCloud}`, STOPS: ramp.length },
    uniforms: Object.fromEntries(Object.entries(values).map(([name, value]) => [name, { value }])),
    side: THREE.DoubleSide,
  });
}
