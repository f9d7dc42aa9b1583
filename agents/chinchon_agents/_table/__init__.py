"""A match with a person: the session, the browser's table and its server."""
