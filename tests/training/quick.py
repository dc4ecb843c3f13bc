"""Training the paper's networks in a fraction of the usual time."""

from contextlib import contextmanager

import pytest

from shapecorr.training import resamplings, vertex_design

CHARTED = {}


@contextmanager
def small_resamplings():
    """And each reference is charted only once."""

    def chart(reference, twins, anew=resamplings.chart_reference):
        if (key := reference.shape.fingerprint) not in CHARTED:
            CHARTED[key] = anew(reference, twins)
        return CHARTED[key]

    def recipe(*arguments, usual=vertex_design.choose_recipe):
        return usual(*arguments)._replace(samples=400, sample_shot_radius=0.25, sample_neighbors=12)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(resamplings, "chart_reference", chart)
        patch.setattr(vertex_design, "choose_recipe", recipe)
        yield
