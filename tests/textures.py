"""Textured meshes whose colours are known everywhere, and maps that are right by construction."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import trimesh
from PIL import Image
from scipy.ndimage import map_coordinates
from scipy.spatial import KDTree

from shapecorr import load
from shapecorr.correspondence import of_vertex_map, placed
from shapecorr.formats.scenes.scene import Scene
from shapecorr.formats.scenes.textured_glb import paint_scene
from shapecorr.formats.scenes.textured_obj import textured_obj


def waves(points, frequency=4.0):
    """(q, 3) colours from 0 to 255, which vary smoothly through space."""
    directions = np.array([[1.0, 0.3, -0.5], [-0.4, 1.0, 0.6], [0.5, -0.6, 1.0]])
    return 128 + 120 * np.sin(frequency * points @ directions + [0.3, 1.4, 2.2])


def cube_map(vertices, faces, turn=0):
    """(m, 3, 2), six ragged islands for a shape that is convex about the origin, and each's own."""
    centers = vertices[faces].mean(axis=1)
    axis = np.abs(centers).argmax(axis=1)
    island = (2 * axis + (centers[np.arange(len(faces)), axis] > 0) + turn) % 6
    others = (axis[:, None, None] + [1, 2]) % 3
    flat = np.take_along_axis(vertices[faces], others, axis=2)
    cells = np.column_stack([island % 3, island // 3])[:, None]
    return (cells + 0.5 + 0.47 * flat / np.abs(flat).max()) / [3, 2], island


def paint(corners, uvs, size, color=waves, margin=1.0):
    """An image of `color` over triangles (m, 3, 3), black beyond `margin` texels from each."""
    image, best = np.zeros((size, size, 3), np.uint8), np.full((size, size), -margin)
    for triangle, flat in zip(corners, uvs * size - 0.5, strict=True):
        low = np.floor(flat.min(axis=0) - margin).clip(0).astype(int)
        high = np.ceil(flat.max(axis=0) + margin).clip(max=size - 1).astype(int) + 1
        x, y = np.mgrid[low[0] : high[0], low[1] : high[1]].reshape(2, -1)
        inverse = np.linalg.inv(np.column_stack([flat, np.ones(3)]))
        weights = np.column_stack([x, y, np.ones(len(x))]) @ inverse
        depth = (weights / np.linalg.norm(inverse[:2], axis=0)).min(axis=1)
        own = depth > best[y, x]
        best[y[own], x[own]], image[y[own], x[own]] = depth[own], color(weights[own] @ triangle)
    return image[::-1]


def write_obj(path, vertices, faces, uvs=None, images=(), slots=None):
    """With a library and a material for each of `images`. Faces may be polygons of one size."""
    path = Path(path)
    lines = [f"mtllib {path.stem}.mtl"] * bool(len(images))
    lines += ["v {!r} {!r} {!r}".format(*row) for row in np.asarray(vertices, float).tolist()]
    if uvs is not None:
        lines += ["vt {!r} {!r}".format(*row) for row in np.reshape(uvs, (-1, 2)).tolist()]
    slots = np.zeros(len(faces), int) if slots is None else slots
    for number, face in enumerate(np.asarray(faces).tolist()):
        if number == 0 or slots[number] != slots[number - 1]:
            lines.append(f"usemtl m{slots[number]}")
        tails = [f"/{number * len(face) + k + 1}" * (uvs is not None) for k in range(len(face))]
        lines.append("f " + " ".join(f"{v + 1}{t}" for v, t in zip(face, tails, strict=True)))
    path.write_text("\n".join(lines) + "\n")
    if len(images):
        library = [f"newmtl m{k}\nmap_Kd {path.stem}{k}.png\n" for k in range(len(images))]
        path.with_suffix(".mtl").write_text("".join(library))
    for k, image in enumerate(images):
        Image.fromarray(image).save(path.with_name(f"{path.stem}{k}.png"))
    return path


def write_textured_glb(path, shape, normals, look):
    paint_scene(scene := Scene.of(shape, normals), look)
    scene.write(path, shape.space)


def closest_map(source, target):
    """Between two files of one surface: each vertex goes to the closest point, found by trimesh."""
    source, target = load(source), load(target)
    triangles = target.vertices[target.faces]
    count = min(12, len(triangles))
    near = KDTree(triangles.mean(axis=1)).query(source.vertices, count)[1]
    queries = source.vertices.repeat(count, axis=0)
    points = trimesh.triangles.closest_point(triangles[near.ravel()], queries)
    best = np.linalg.norm(points - queries, axis=1).reshape(-1, count).argmin(axis=1)
    rows = np.arange(len(best))
    faces, points = near[rows, best], points.reshape(-1, count, 3)[rows, best]
    weights = trimesh.triangles.points_to_barycentric(triangles[faces], points)
    snapped = placed(of_vertex_map(target.faces[faces, weights.argmax(axis=1)]), source, target, "")
    return replace(
        snapped, points=points, faces=faces, barycentric=weights, reliable=True, method="rigid"
    )


def seen(path, per_face=6):
    """Random points (q, 3) of a textured file, their colours and areas, as trimesh reads it."""
    found, random = [], np.random.default_rng(0)
    for mesh in trimesh.load_scene(path, process=False).dump():
        weights = random.dirichlet(np.ones(3), (len(mesh.faces), per_face))
        points = (weights @ mesh.vertices[mesh.faces]).reshape(-1, 3)
        material = mesh.visual.material
        image = getattr(material, "baseColorTexture", None) or getattr(material, "image", None)
        if image is None:
            colors = np.tile(material.main_color[:3], (len(points), 1))
        else:
            u, v = (weights @ mesh.visual.uv[mesh.faces]).reshape(-1, 2).T
            at = (1 - v) * image.height - 0.5, u * image.width - 0.5
            planes = np.asarray(image.convert("RGB"), float).transpose(2, 0, 1)
            colors = np.transpose(
                [map_coordinates(p, at, order=1, mode="grid-wrap") for p in planes]
            )
        found.append((points, colors, mesh.area_faces.repeat(per_face)))
    return [np.concatenate(column) for column in zip(*found, strict=True)]


def color_errors(path, color=waves):
    """The mean error over the surface and the largest anywhere, as shares of the full range."""
    points, colors, areas = seen(path)
    errors = np.abs(colors - color(points)).mean(axis=1) / 255
    return np.average(errors, weights=areas), errors.max()


def write_textured_obj(*arguments):
    for path, content in textured_obj(*arguments).items():
        path.write_bytes(content)
