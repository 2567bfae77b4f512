"""What a camera or radar saw over time."""
