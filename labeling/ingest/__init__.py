"""From bytes to Image rows, by one road for the page, the API and the command."""
