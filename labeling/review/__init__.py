"""From annotations to verdicts."""
