"""Train the detector of noses."""

from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from numpy.random import Generator
from scipy.spatial.transform import Rotation

from shapecorr import Shape, load
from shapecorr.arrays import FloatArray
from shapecorr.geometry.procrustes import best_similarity
from shapecorr.geometry.repair.cleaning import clean
from shapecorr.matching.detail.face.noses import POINTS, Effort, tips
from shapecorr.matching.prepared import Prepared
from shapecorr.models import face

WITH_A_FACE = "sintel", "bunny", "zombie", "robot"
WIDTHS, STEPS, BATCH = (80, 96, 64, 8), 5_000, 256
LOOKS = 4  # at each head


def noses(
    depths: FloatArray, landmarks: FloatArray, mean: FloatArray, random: Generator
) -> list[tuple[FloatArray, FloatArray]]:
    """Reliefs of a depth image, as askew as the search finds them, and the poses that undo that."""
    y, x = np.nonzero(depths > face.BACKGROUND)
    points = np.column_stack([(np.stack([x, y]).T - face.PIXELS / 2) * face.PIXEL, depths[y, x]])
    upright = best_similarity(landmarks, mean)
    found = []
    for _ in range(LOOKS):
        angles = random.normal([0, 0, 0], [0.22, 0.18, 0.02])
        angles[2] += random.uniform(-0.2, 0.2)
        turn, scale = Rotation.from_rotvec(angles), np.exp(random.uniform(-0.23, 0.23))
        seen = scale * turn.apply(upright(random.choice(points, int(POINTS * scale**2))))
        start = scale * turn.apply(upright(landmarks[face.NOSE_TIP])) + random.normal(0, 6, 3)
        gaps = np.linalg.norm(seen - start, axis=1)
        tip = seen[np.where(gaps < max(24, 1.1 * gaps.min()), seen[:, 2], -np.inf).argmax()]
        near = np.argsort(gaps)[: int(POINTS * random.uniform(0.45, 0.9))]
        pose = [*turn.inv().as_rotvec(), -np.log(scale), *turn.inv().apply(tip) / scale / 10]
        found.append((face.reliefs((seen[near] - tip)[None])[0], np.array(pose)))
    return found


def other_tips(folder: Path, heads: list[Shape]) -> FloatArray:
    """Reliefs of animals and faceless figures, and of all but the noses of these heads."""
    files = [f for f in sorted(folder.glob("*.glb")) if not any(n in f.name for n in WITH_A_FACE)]
    found = []
    for shape in *map(load, files), *heads:
        prepared = Prepared(clean(shape))
        for size, points, _, reliefs in tips(
            prepared, Effort(0, 200 if shape in heads else 100, 0)
        ):
            from_nose = np.linalg.norm(prepared.cleaned.outward(points) - [0, 9, 26], axis=1)
            is_nose = (from_nose < 30) & (abs(np.log(size / prepared.cleaned.scale)) < 0.5)
            found.append(reliefs[~is_nose | (shape not in heads)])
    return np.concatenate(found)


def trained(faces: FloatArray, poses: FloatArray, others: FloatArray) -> list[FloatArray]:
    """Of each batch of other tips, at any turn, the quarter that it finds hardest counts."""
    torch.manual_seed(0)
    ours, goals, theirs = (torch.tensor(x, dtype=torch.float32) for x in (faces, poses, others))
    layers = [torch.nn.Linear(*sizes) for sizes in pairwise(WIDTHS)]
    network = torch.nn.Sequential(
        torch.nn.Flatten(), layers[0], torch.nn.ReLU(), layers[1], torch.nn.ReLU(), layers[2]
    )
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.02)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 8e-3, total_steps=STEPS)
    units = torch.tensor([0.1] * 4 + [0.5] * 3)
    for step in range(STEPS):
        rows, turn = torch.randint(len(ours), (BATCH,)), step % face.SECTORS
        wrong = theirs[torch.randint(len(theirs), (4 * BATCH,))].roll(turn, 2)
        askew = ours[rows[: BATCH // 4]].roll(2 + step % (face.SECTORS - 3), 2)
        with torch.no_grad():
            hardest = network(wrong)[:, 0].topk(BATCH).indices
        right, wrong = network(ours[rows]), network(torch.cat([wrong[hardest], askew]))
        softplus = torch.nn.functional.softplus
        odds = softplus(-right[:, 0]).mean() + 3 * softplus(wrong[:, 0]).mean()
        misses = ((right[:, 1:] - goals[rows]) / units).abs().mean()
        optimizer.zero_grad()
        (odds + misses).backward()
        optimizer.step()
        schedule.step()
    print(f"detector: loss {odds.item():.3f}, pose {misses.item():.2f}")
    return [torch.vstack([each.weight.T, each.bias]).detach().numpy() for each in layers]
