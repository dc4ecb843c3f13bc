"""What no body model explains: smooth warps, and a scanner's blur and noise."""

import numpy as np
from numpy.random import Generator

from shapecorr.arrays import FloatArray
from tools.bodies.mesh import Mesh, unit

WAVE_COUNT = 8
# Wavelength and largest amplitude, over sqrt(area). Strains stay near 10%, so nothing folds.
WARPS = ((1.0, 0.018), (0.3, 0.004))
MOST_STRETCH = 0.08
BLURRED_SHARE, MOST_BLUR_ROUNDS = 0.4, 6
# Over sqrt(area): 2 mm on an adult, as from a depth camera.
NOISY_SHARE, MOST_NOISE = 0.4, 0.0015


def waves(points: FloatArray, wavelength: float, random: Generator) -> FloatArray:
    """(n, 3): a smooth random vector field whose components have about unit variance."""
    frequencies = unit(random.normal(size=(WAVE_COUNT, 3))) * 2 * np.pi / wavelength
    frequencies *= random.uniform(0.6, 1.4, (WAVE_COUNT, 1))
    phases = points @ frequencies.T + random.uniform(0, 2 * np.pi, WAVE_COUNT)
    return np.sin(phases) @ random.normal(0, np.sqrt(2 / WAVE_COUNT), (WAVE_COUNT, 3))


def warped(mesh: Mesh, random: Generator) -> Mesh:
    points = mesh.vertices * (1 + random.triangular(-MOST_STRETCH, 0, MOST_STRETCH, 3))
    for wavelength, amplitude in WARPS:
        field = waves(points, wavelength * mesh.size, random)
        points = points + random.uniform(0, amplitude * mesh.size) * field
    return mesh.moved(points)


def scanned(mesh: Mesh, random: Generator) -> Mesh:
    if random.random() < BLURRED_SHARE:
        mesh = mesh.smoothed(int(random.integers(1, MOST_BLUR_ROUNDS + 1)))
    if random.random() < NOISY_SHARE:
        # Noise larger than the triangles would crumple the finely meshed face and fingers.
        corners = mesh.faces.ravel()
        spacing = np.sqrt(np.bincount(corners, mesh.face_areas.repeat(3)) / 3)
        noise = random.normal(0, np.minimum(random.uniform(0, MOST_NOISE * mesh.size), spacing / 6))
        mesh = mesh.moved(mesh.vertices + noise[:, None] * mesh.normals)
    return mesh
