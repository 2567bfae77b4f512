"""Rain from a gauge: its log, the rate at any time, and the class that this gives a frame."""
