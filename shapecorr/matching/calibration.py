"""The weights of the verdict and the confidence, as `python -m tools.results.calibrate` prints."""

import numpy as np

MAP_WEIGHTS = np.array([3.0, 0.0, 2.8, 0.4, 3.5, 0.5, 0.1, -0.3, -2.6, 25.5])
TYPICAL = np.array([-1.8, -2.7, -4.1, -3.9, -2.4, -4.3, 0.0, 0.0, 0.0, 1.0])
SAMPLE_WEIGHTS = np.array([0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0, -2.0])
