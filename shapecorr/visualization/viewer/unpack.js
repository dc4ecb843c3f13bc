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
  const index = faces
    ? await unpack(faces, Uint32Array)
    : new Uint32Array(geometry.attributes.position.count).map((_, i) => i);
  geometry.setIndex(new THREE.BufferAttribute(index, 1));
  if (faces) geometry.computeVertexNormals();
  return geometry;
}
