"""Importing this loads all that a forked worker would: see `forked_workers`."""

import rumorwatch.worker.loop  # noqa: F401
import tests.oracle  # noqa: F401
from bench.forked_workers import SMALL_MODEL
from rumorwatch.core.scoring.catalogue import open_catalogue
from tests.made_up import messy_stream, play

play(messy_stream(0), open_catalogue(SMALL_MODEL).detectors[0].model)
