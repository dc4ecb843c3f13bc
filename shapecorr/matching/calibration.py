"""The weights of the verdict and the confidence, as `python -m tools.results.calibrate` prints."""

import numpy as np

MAP_WEIGHTS = np.array([3.6, 0.0, 1.36, 0.89, 3.33, 0.0, 0.0, -1.55, 1.19, -3.64, 20.88])
TYPICAL = np.array([-1.76, -2.83, -4.2, -3.91, -2.35, -4.59, 0.0, 0.0, 0.0, 0.0, 1.0])
SAMPLE_WEIGHTS = np.array([0.38, 1.11, 0.0, 0.0, 0.41, 0.03, 0.55, 3.31])
