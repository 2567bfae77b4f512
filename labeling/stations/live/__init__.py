"""Sources whose frames arrive by themselves: in a watched folder, or sent with a token."""
