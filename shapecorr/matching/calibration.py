"""The weights of the verdict and the confidence, as `python -m tools.results.calibrate` prints."""

import numpy as np

MAP_WEIGHTS = np.array([4.05, 0.3, 1.23, 0.93, 2.42, 0.3, 0.89, -2.16, 0.52, -2.82, 21.29])
TYPICAL = np.array([-1.76, -2.83, -4.2, -3.91, -2.35, -4.59, 0.0, 0.0, 0.0, 0.0, 1.0])
SAMPLE_WEIGHTS = np.array([0.39, 0.69, 0.3, 0.3, 0.3, 0.3, 0.62, 5.51])
