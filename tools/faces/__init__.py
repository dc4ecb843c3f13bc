"""ICT-FaceKit heads as scanners and modellers leave them, for training and for measuring."""
