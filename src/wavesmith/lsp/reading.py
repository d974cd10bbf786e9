"""One check of an open source, with all that later requests ask about it."""

from __future__ import annotations

import os
from argparse import Namespace
from copy import copy
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from wavesmith import jobs
from wavesmith.analysis import graph_of
from wavesmith.analysis.graph import Graph
from wavesmith.errors import Error, SourceError
from wavesmith.lsp.documents import Buffer, Documents, Stamp
from wavesmith.lsp.echoes import Echoes
from wavesmith.lsp.files import EditedFiles
from wavesmith.options import Options
from wavesmith.passes.draft import Draft
from wavesmith.project.settings import Settings, possible_files
from wavesmith.project.sieve import Sifted, read_baseline, sift
from wavesmith.report.baseline import Baseline
from wavesmith.report.finding import Finding
from wavesmith.rules import Violation, check_graph
from wavesmith.source.assembly import Assembly
from wavesmith.source.text import Files, SourceFile


class Found(NamedTuple):
    program: int  # its index
    violation: Violation
    finding: Finding


class Reading:
    def __init__(self, buffer: Buffer, documents: Documents, arguments: Namespace, defaults: dict[str, Any]) -> None:
        self.path, self.files = buffer.path, EditedFiles(documents)
        self.errors: list[Error] = []
        self.assembly: Assembly | None = None
        self.graphs: list[Graph] = []
        self.found: list[Found] = []
        self._baseline: Baseline | None = None
        for path in (self.path, *possible_files(self.path)):
            self.files.watch(path)
        try:
            self._configure(Settings(arguments, self.path, defaults))
        except Error as error:
            self.errors.append(error)
            plain = copy(arguments)
            plain.no_config = True
            self._configure(Settings(plain, self.path, defaults))
        try:
            if path_of_baseline := self.settings.baseline:
                self._baseline = _baseline(path_of_baseline, self.files.watch(path_of_baseline), self.path)
        except Error as error:
            self.errors.append(error)

    def _configure(self, settings: Settings) -> None:
        self.settings = settings
        self.options: Options = settings.options._replace(is_edited=True)
        self.rules = settings.rules() - settings.ignored_in(self.path)
        self.is_excluded = settings.excludes(self.path)

    def assemble(self) -> None:
        try:
            self.assembly = jobs.lowered(self.files.open(self.path), self.files, self.options)
            self.errors += self.assembly.faults.errors
            self.graphs = [graph_of(program) for program in self.assembly.programs()]
        except Error as error:
            self.errors += [error, *(error.others if isinstance(error, SourceError) else ())]
        self.errors += self.files.errors

    def check(self) -> None:
        for index, graph in enumerate([] if self.is_excluded else self.graphs):
            assert self.assembly
            violations = Echoes(self.assembly, graph).removed_from(check_graph(graph, self.rules))
            sifted = self.sifted(graph, violations)
            self.found += [Found(index, *pair) for pair in zip(sifted.violations, sifted.findings, strict=True)]

    def sifted(self, graph: Graph, violations: list[Violation]) -> Sifted:
        return sift(graph, violations, self.settings, self._baseline)

    def file(self, path: str) -> SourceFile | None:
        return self.files.get(os.path.realpath(path))

    @cached_property
    def draft(self) -> Draft:
        """For rewrites, which see the source before it is lowered."""
        return Draft(self.files.open(self.path), Files(self.files), self.options)


@lru_cache(16)
def _baseline(path: str, _stamp: Stamp, checked: str) -> Baseline | None:
    return read_baseline(path, [checked])
