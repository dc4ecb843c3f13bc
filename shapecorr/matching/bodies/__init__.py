"""Files of several loose bodies, such as the bones of a joint, each of which has its own motion."""
