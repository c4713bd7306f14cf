"""Files of fact-checks, and the commands that keep the known claims."""
