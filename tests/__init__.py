import os

# As the command does. The tests run in several processes, whose idle threads would spin against each other.
os.environ.setdefault("OMP_NUM_THREADS", "1")
