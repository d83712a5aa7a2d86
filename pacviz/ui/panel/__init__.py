"""The routes and link keys with which a lab's panel, its script in the browser, follows a stored run."""
