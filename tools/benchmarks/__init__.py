"""Timings, each beside its fastest peer where there is one. Run them on a quiet machine."""
