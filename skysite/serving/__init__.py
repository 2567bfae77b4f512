"""The processes of a running site: web server, workers and the sweep."""
