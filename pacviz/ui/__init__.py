"""The widgets and the live panel that pages are built from, and the routes behind the panel."""
