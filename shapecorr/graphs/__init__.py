"""Citation, image and text experiments, built on `shapecorr.core`."""
