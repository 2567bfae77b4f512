"""Looking at images: what a person is shown of each, and finding them."""
