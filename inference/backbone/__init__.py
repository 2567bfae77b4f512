"""The frozen networks and measures that turn a picture into a vector."""
