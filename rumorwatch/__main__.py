import sys

from rumorwatch.cli import main

sys.exit(main())
