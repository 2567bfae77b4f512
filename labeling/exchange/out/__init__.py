"""Labels out: each format is a stream of bytes, written in constant memory."""
