"""`python -m tests.services.compose`: has Compose itself check docker-compose.yml. It needs no Docker."""

import subprocess
import sys
from pathlib import Path

from tests.services import ServiceError, conda


def main() -> None:
    try:
        program = conda.environment("docker-compose", 5) / "bin/docker-compose"
    except ServiceError as error:
        sys.exit(str(error))
    command = [program, "--profile=*", "config", "--quiet"]
    sys.exit(subprocess.run(command, cwd=Path(__file__).parents[2]).returncode)


if __name__ == "__main__":
    main()
