"""The protocol's messages, and when diagnostics are sent. pygls answers a request that raises with an error."""

from __future__ import annotations

import asyncio
import gc
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import count
from typing import Any, BinaryIO

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer
from pygls.protocol import LanguageServerProtocol

from wavesmith import __version__
from wavesmith.errors import Error
from wavesmith.lsp import actions
from wavesmith.lsp.completion import completions
from wavesmith.lsp.definitions import definitions
from wavesmith.lsp.diagnostics import Diagnostics
from wavesmith.lsp.hover import hover
from wavesmith.lsp.reading import Reading
from wavesmith.lsp.session import Session
from wavesmith.source.text import SourceFile

_PAUSE = 0.01  # seconds without an edit before a check. Edits that came during the last check follow each other closer
_POLL = 0.5  # seconds between looks at the disk, since not every editor watches files
_FEW_ACTIONS, _MOST_ACTIONS = 4, 50  # whose edits are worked out at once: if the editor can ask later, and if not
_KINDS = [types.CodeActionKind.QuickFix.value, actions.FIX_ALL]


def serve(arguments: Namespace, output: BinaryIO) -> int:
    server = Server(arguments)
    gc.freeze()
    server.connection.start_io(stdout=output)
    return 0 if server.was_shut_down else 1


class _Protocol(LanguageServerProtocol):
    def structure_message(self, data: dict[str, Any]) -> Any:
        """pygls would leave a malformed request unanswered, and its sender waiting."""
        try:
            return super().structure_message(data)
        except JsonRpcException as error:
            if "id" in data and "method" in data:
                self._send_response(data["id"], None, error.to_response_error())
            raise


class Server:
    def __init__(self, arguments: Namespace) -> None:
        self._session = Session(arguments)
        self._documents = self._session.documents
        # Whole texts, since pygls counts a form feed as the end of a line when it applies a range.
        self.connection = LanguageServer(
            "wavesmith", __version__, types.TextDocumentSyncKind.Full, protocol_cls=_Protocol
        )
        self.was_shut_down = self._has_garbage = False
        self._timer: asyncio.TimerHandle | None = None
        self._published: dict[str, tuple[int | None, list[types.Diagnostic]]] = {}
        self._offers: dict[int, actions.Offer] = {}  # that may be resolved, until anything changes
        self._numbers = count()
        self._on(types.INITIALIZE, self._initialize)
        self._on(types.SHUTDOWN, self._shut_down)
        self._on(types.TEXT_DOCUMENT_DID_OPEN, self._open)
        self._on(types.TEXT_DOCUMENT_DID_CHANGE, self._change)
        self._on(types.TEXT_DOCUMENT_DID_CLOSE, self._close)
        self._on(types.TEXT_DOCUMENT_DID_SAVE, lambda _: self._check_after(_PAUSE))
        self._on(types.WORKSPACE_DID_CHANGE_WATCHED_FILES, lambda _: self._check_after(_PAUSE))
        self._on(types.WORKSPACE_DID_CHANGE_CONFIGURATION, lambda _: self._check_after(_PAUSE))
        self._on(types.TEXT_DOCUMENT_HOVER, self._hover)
        self._on(types.TEXT_DOCUMENT_DEFINITION, self._definition)
        self._on(types.TEXT_DOCUMENT_COMPLETION, self._completion)
        self._on(
            types.TEXT_DOCUMENT_CODE_ACTION, self._code_actions, types.CodeActionOptions(_KINDS, resolve_provider=True)
        )
        self._on(types.CODE_ACTION_RESOLVE, self._resolve)

    def _on(self, method: str, handler: Callable[[Any], object], options: object = None) -> None:
        # pygls sets attributes on what it is given, and a bound method takes none.
        self.connection.feature(method, options)(lambda params: handler(params))

    def _client_has(self, capability: str) -> Any:
        value: Any = self.connection.client_capabilities
        for name in capability.split("."):
            value = value and getattr(value, name)
        return value

    def _initialize(self, params: types.InitializeParams) -> None:
        self._documents.encoding = self.connection.workspace.position_encoding or "utf-16"
        try:
            self._session.configure(params.initialization_options or {})
        except Error as error:
            self.connection.window_show_message(types.ShowMessageParams(types.MessageType.Error, f"wavesmith: {error}"))

    def _shut_down(self, _: None) -> None:
        self.was_shut_down = True
        if self._timer:
            self._timer.cancel()

    # Keeping the diagnostics current.

    def _open(self, params: types.DidOpenTextDocumentParams) -> None:
        document = params.text_document
        self._put(document.uri, document.version, document.text)

    def _change(self, params: types.DidChangeTextDocumentParams) -> None:
        uri = params.text_document.uri
        self._put(uri, params.text_document.version, self.connection.workspace.get_text_document(uri).source)

    def _put(self, uri: str, version: int, text: str) -> None:
        self._documents.put(uri, version, text)
        self._check_after(_PAUSE)

    def _close(self, params: types.DidCloseTextDocumentParams) -> None:
        self._documents.drop(params.text_document.uri)
        self._check_after(_PAUSE)

    def _check_after(self, seconds: float) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = asyncio.get_running_loop().call_later(seconds, self._tick)

    def _tick(self) -> None:
        self._check_after(_POLL)
        had_garbage, self._has_garbage = self._has_garbage, False
        if self._refresh():
            gc.collect(0)  # once the answer is out. The command line turns the collector off
        elif had_garbage:
            gc.collect()

    def _refresh(self) -> bool:
        """Say whether anything was read again."""
        versions = {buffer.uri: buffer.version for buffer in self._documents.buffers.values()}
        is_new = self._session.refresh()
        if is_new or any(self._published.get(uri, (None,))[0] != version for uri, version in versions.items()):
            self._offers.clear()
            self._has_garbage = True
            self._publish(versions)
        return is_new

    def _publish(self, versions: dict[str, int]) -> None:
        # Two sources may have the same finding in a file that both include.
        found: dict[str, dict[object, types.Diagnostic]] = {uri: {} for uri in (*versions, *self._published)}
        for reading in self._session.readings.values():
            for uri, one in Diagnostics(reading, self._documents).all():
                found.setdefault(uri, {}).setdefault((one.range.start.line, one.code, one.message), one)
        for uri, own in found.items():
            version, listed = versions.get(uri), sorted(own.values(), key=lambda one: one.range.start.line)
            if self._published.get(uri) != (version, listed):
                self.connection.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, listed, version))
            self._published[uri] = version, listed
            if uri not in versions and not listed:
                del self._published[uri]

    # Requests.

    def _places(self, uri: str, line: int) -> Iterator[tuple[Reading, SourceFile]]:
        """The current readings that have this line."""
        self._refresh()
        for reading in self._session.readings_of(uri):
            if line < len((file := reading.files[self._documents.key_of(uri)]).lines):
                yield reading, file

    def _hover(self, params: types.HoverParams) -> types.Hover | None:
        formats = self._client_has("text_document.hover.content_format") or [types.MarkupKind.Markdown]
        for reading, file in self._places(params.text_document.uri, params.position.line):
            if content := hover(reading, file, params.position.line + 1, types.MarkupKind.Markdown in formats):
                return types.Hover(content)
        return None

    def _definition(self, params: types.DefinitionParams) -> list[types.Location] | None:
        for reading, file in self._places(params.text_document.uri, params.position.line):
            if found := definitions(reading, self._documents, file, params.position):
                return found
        return None

    def _completion(self, params: types.CompletionParams) -> types.CompletionList:
        position = params.position
        for reading, file in self._places(params.text_document.uri, position.line):
            index = self._documents.index_at(file, position)
            return types.CompletionList(is_incomplete=False, items=completions(reading, file, position.line + 1, index))
        return types.CompletionList(is_incomplete=False, items=[])

    def _code_actions(self, params: types.CodeActionParams) -> list[types.CodeAction]:
        start, end, only = params.range.start, params.range.end, params.context.only
        lines = range(start.line + 1, max(end.line + (end.character > 0), start.line + 1) + 1)
        resolved = self._client_has("text_document.code_action.resolve_support.properties") or ()
        wanted = [kind for kind in _KINDS if not only or any(f"{kind}.".startswith(f"{one}.") for one in only)]
        offers: dict[str, actions.Offer] = {}
        for reading, file in self._places(params.text_document.uri, start.line):
            own = [*actions.quick_fixes(reading, self._documents, file, lines)] if _KINDS[0] in wanted else []
            if actions.FIX_ALL in wanted and (only or (own and "edit" in resolved)):
                own += actions.fix_all(reading)
            offers = {one.action.title: one for one in own} | offers
        answer = []
        for offer in offers.values():
            if "edit" in resolved and (
                len(offers) > _FEW_ACTIONS or (offer.action.kind == actions.FIX_ALL and not only)
            ):
                offer.action.data = number = next(self._numbers)
                self._offers[number] = offer
                answer.append(offer.action)
            elif len(answer) < _MOST_ACTIONS:
                with suppress(Error):  # a remedy that cannot be written is not offered
                    answer.append(self._with_edit(offer))
        return answer

    def _resolve(self, action: types.CodeAction) -> types.CodeAction:
        if action.data is None:
            return action
        self._refresh()
        if not isinstance(action.data, int) or action.data not in self._offers:
            raise JsonRpcException(
                "the text has changed since this fix was offered", types.LSPErrorCodes.ContentModified
            )
        try:
            return self._with_edit(self._offers[action.data])
        except Error as error:
            raise JsonRpcException(str(error), types.LSPErrorCodes.RequestFailed) from None

    def _with_edit(self, offer: actions.Offer) -> types.CodeAction:
        has_versions = bool(self._client_has("workspace.workspace_edit.document_changes"))
        offer.action.edit = actions.workspace_edit(offer.rewrite(), self._documents, has_versions)
        return offer.action
