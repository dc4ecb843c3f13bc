"""How well a soft match agrees with each candidate pair of tokens.

A vote is K_A P K_B^T, as in the product manifold filter (Vestner et al. 2017), over its norm: the
cosine between what surrounds token i on one shape and token a on the other, seen through P.
"""

from shapecorr.models.operations import Array, Operations
from shapecorr.models.pair.tokens import KERNELS, TURN_KERNELS, Tokens

VOTES = KERNELS + 2 * TURN_KERNELS + 1
QUORUM = 0.3  # the mass of voters under which a vote counts for little


def coupling(forward: Array, backward: Array, ours: Tokens, theirs: Tokens) -> Array:
    """(n, m), the mass that two soft matches, (n, m) and (m, n), agree to move."""
    both = forward * backward.T
    rows = ours.masses * forward.sum(1) / (both.sum(1) + 1e-3)
    columns = theirs.masses * backward.sum(1) / (both.sum(0) + 1e-3)
    return both * rows[:, None] ** 0.5 * columns**0.5 + 1e-9  # subnormal numbers are slow


def votes(plan: Array, ours: Tokens, theirs: Tokens, ops: Operations) -> Array:
    """(VOTES, n, m), for a coupling: by distance, by turn, by mirrored turn, and the distortion."""
    distortion = _distortion(plan, ours.distances, theirs.distances, ops)
    plan = ops.constant(plan)
    (n, m), rows, columns = plan.shape, plan.sum(1), plan.sum(0)

    a, b = ours.relations[:KERNELS], theirs.relations[:KERNELS]
    a_norms, b_norms = (a * a) @ rows + QUORUM, (b * b) @ columns + QUORUM
    by_distance = ((a @ plan) * (4 * a_norms**-0.5)[..., None]) @ (
        b * b_norms[..., None] ** -0.5
    ).mT

    # The two tangent planes are turned by an unknown angle, which the modulus forgets.
    a, b = ours.turns, theirs.turns
    a_norms = ((a * a) @ rows).reshape(-1, 2, n).sum(1) + QUORUM
    b_norms = ((b * b) @ columns).reshape(-1, 2, m).sum(1) + QUORUM
    products = ((a @ plan) @ b.mT).reshape(-1, 2, n, 2, m)
    xx, xy, yx, yy = (products[:, i, :, j] for i in (0, 1) for j in (0, 1))
    scale = 4 * a_norms[:, :, None] ** -0.5 * b_norms[:, None] ** -0.5
    by_turn = ((xx + yy) ** 2 + (yx - xy) ** 2) ** 0.5 * scale
    mirrored = ((xx - yy) ** 2 + (yx + xy) ** 2) ** 0.5 * scale
    return ops.concatenate([by_distance, by_turn, mirrored, ops.constant(distortion[None])]) - 1


def _distortion(plan: Array, ours: Array, theirs: Array, ops: Operations) -> Array:
    """(n, m), about the logarithm of the mean squared change in distance to the matched tokens."""
    rows = plan.sum(1) + 1e-3
    images = ops.single(theirs @ plan.T) / rows  # (m, n), the distance to each token's match
    shares = rows / rows.sum()
    squares = (ours**2 * shares).sum(1)[:, None] + (images**2 * shares).sum(1)
    change = squares - 2 * ops.single((ours * shares) @ images.T)
    return 0.7 * ops.asinh(ops.relu(change) / 0.004)
