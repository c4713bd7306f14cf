"""`rumorwatch console`: the web app in which a team reviews cases."""
