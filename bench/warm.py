"""Importing this loads all that a forked worker would: see `forked_workers`."""

import bench.soak
import rumorwatch.worker.loop  # noqa: F401
from rumorwatch.core.scoring.catalogue import open_catalogue
from tests.made_up import messy_stream, play

play(messy_stream(0), open_catalogue(bench.soak.SMALL_MODEL).detectors[0].model)
