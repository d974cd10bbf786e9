"""The format for programs: one JSON object, with a finding on each line."""

from __future__ import annotations

import json
from typing import TextIO

from wavesmith.report.finding import Finding
from wavesmith.report.tally import Tally


class JsonWriter:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._separator = "\n"
        stream.write('{"findings": [')

    def add(self, finding: Finding) -> None:
        fields = finding._asdict()
        fields["producer"] = finding.producer and finding.producer._asdict()
        fields["path"] = [branch._asdict() for branch in finding.path]
        self._stream.write(self._separator + json.dumps(fields))
        self._separator = ",\n"

    def finish(self, tally: Tally) -> None:
        self._stream.write(f'\n], "instructions": {tally.instructions}}}\n')
