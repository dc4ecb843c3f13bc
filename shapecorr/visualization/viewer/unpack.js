const SKIN_WIDTH = 2048; // of the image that holds a skin's texels, one after another

// Undoes `packed` in page.py, giving rows of `width` numbers in one flat array.
async function unpack({ width, steps, content }, Numbers = Float32Array) {
  const text = atob(content);
  const deflated = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) deflated[i] = text.charCodeAt(i);
  const stream = new Blob([deflated]).stream().pipeThrough(new DecompressionStream("deflate"));
  const planes = new Uint8Array(await new Response(stream).arrayBuffer());

  const count = planes.length / 4;
  const numbers = new Numbers(count);
  const row = new Int32Array(width);
  for (let i = 0; i < count; i++) {
    let folded = 0;
    for (let plane = 0; plane < 4; plane++) folded |= planes[plane * count + i] << (8 * plane);
    row[i % width] += (folded >>> 1) ^ -(folded & 1);
    numbers[i] = row[i % width] / steps;
  }
  return numbers;
}

async function unpackGeometry(shape) {
  const geometry = new THREE.BufferGeometry();
  const { points, twins, matched, confidence, error, normals, faces } = shape;
  const attributes = { position: points, twin: twins, matched, confidence, error, normal: normals };
  for (const [name, packed] of Object.entries(attributes)) {
    if (packed)
      geometry.setAttribute(name, new THREE.BufferAttribute(await unpack(packed), packed.width));
  }
  const { count } = geometry.attributes.position;
  const index = faces ? await unpack(faces, Uint32Array) : counting(count);
  geometry.setIndex(new THREE.BufferAttribute(index, 1));
  if (faces) geometry.computeVertexNormals();
  return shape.skin ? withTexels(geometry, await unpack(shape.skin.cuts), shape) : geometry;
}

// Each corner gets its place in its face, how often that is cut, and where its texels begin.
function withTexels(shared, cuts, { faces }) {
  const geometry = shared.toNonIndexed();
  const corners = faces ? [[0, 0], [1, 0], [0, 1]] : [[0, 0]];
  const { count } = geometry.attributes.position;
  const texels = new Float32Array(4 * count);
  let [at, first] = [0, 0];
  for (const cut of cuts) {
    for (const corner of corners) texels.set([...corner, cut, first], 4 * at++);
    first += cut * cut;
  }
  geometry.setAttribute("texel", new THREE.BufferAttribute(texels, 4));
  return geometry.setIndex(new THREE.BufferAttribute(counting(count), 1));
}

async function unpackSkin({ colors }) {
  const channels = await unpack(colors);
  const image = new ImageData(SKIN_WIDTH, Math.ceil(channels.length / 3 / SKIN_WIDTH));
  image.data.fill(255);
  channels.forEach((value, i) => (image.data[i + Math.floor(i / 3)] = 255 * value));
  return Object.assign(new THREE.CanvasTexture(image), { flipY: false });
}

function counting(length) {
  return new Uint32Array(length).map((_, i) => i);
}
