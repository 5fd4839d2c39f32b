"""HTML pages, made on the client from what the services return."""
