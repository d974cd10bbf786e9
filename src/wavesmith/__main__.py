"""`python -m wavesmith`."""

import sys

from wavesmith.cli import main

sys.exit(main())
