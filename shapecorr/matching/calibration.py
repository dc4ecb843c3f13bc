"""The weights of the verdict and the confidence, as `python -m tools.results.calibrate` prints."""

import numpy as np

MAP_WEIGHTS = np.array([3.96, 0.3, 1.14, 0.93, 2.84, 0.3, 0.89, -2.08, 1.26, 1.3, -2.7, 21.0])
TYPICAL = np.array([-1.76, -2.83, -4.2, -3.91, -2.35, -4.59, 0.0, 0.0, 0.0, 0.0, 0.0, 1.0])
SAMPLE_WEIGHTS = np.array([0.38, 0.7, 0.3, 0.3, 0.3, 0.3, 0.63, 5.52])
