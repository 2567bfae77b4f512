"""Who gets which image, and recording their answers."""
