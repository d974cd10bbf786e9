"""An editor for the tests and the benchmark: pygls's client, on the standard streams of `wavesmith lsp`."""

from __future__ import annotations

import asyncio
import sys
from collections.abc import Callable, Sequence
from typing import Any

from lsprotocol import types
from pygls.lsp.client import LanguageClient

_PATIENCE = 30  # seconds
MODERN = types.ClientCapabilities(
    workspace=types.WorkspaceClientCapabilities(
        workspace_edit=types.WorkspaceEditClientCapabilities(document_changes=True)
    ),
    text_document=types.TextDocumentClientCapabilities(
        code_action=types.CodeActionClientCapabilities(resolve_support=types.ClientCodeActionResolveOptions(["edit"]))
    ),
)


class Editor:
    def __init__(self, options: object = None, capabilities: types.ClientCapabilities = MODERN) -> None:
        self._loop = asyncio.new_event_loop()
        self._client = LanguageClient("editor", "1")
        self._heard = asyncio.Event()
        self.published: list[types.PublishDiagnosticsParams] = []
        self.messages: list[types.ShowMessageParams] = []
        self.versions: dict[str, int] = {}
        for method, heard in (
            (types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS, self.published),
            (types.WINDOW_SHOW_MESSAGE, self.messages),
        ):
            self._client.feature(method)(self._listener(heard))
        self._run(self._client.start_io(sys.executable, "-m", "wavesmith", "lsp"))
        self.request(types.INITIALIZE, types.InitializeParams(capabilities, initialization_options=options))
        self.notify(types.INITIALIZED, types.InitializedParams())

    def _listener(self, heard: list[Any]) -> Callable[[Any], None]:
        def listen(params: Any) -> None:
            heard.append(params)
            self._heard.set()

        return listen

    def _run(self, work: Any) -> Any:
        return self._loop.run_until_complete(asyncio.wait_for(work, _PATIENCE))

    def request(self, method: str, params: object) -> Any:
        async def ask() -> Any:
            return await self._client.protocol.send_request_async(method, params)

        return self._run(ask())

    def notify(self, method: str, params: object) -> None:
        async def tell() -> None:
            self._client.protocol.notify(method, params)

        self._run(tell())

    def type(self, uri: str, text: str) -> None:
        """Open the document or change it, and do not wait."""
        version = self.versions[uri] = self.versions.get(uri, 0) + 1
        if version == 1:
            item = types.TextDocumentItem(uri, "asm", version, text)
            self.notify(types.TEXT_DOCUMENT_DID_OPEN, types.DidOpenTextDocumentParams(item))
        else:
            document = types.VersionedTextDocumentIdentifier(version=version, uri=uri)
            change = types.TextDocumentContentChangeWholeDocument(text)
            self.notify(types.TEXT_DOCUMENT_DID_CHANGE, types.DidChangeTextDocumentParams(document, [change]))

    def check(self, uri: str, text: str) -> Sequence[types.Diagnostic]:
        self.type(uri, text)
        return self.wait_for(uri, lambda one: one.version == self.versions[uri])

    def wait_for(
        self, uri: str, holds: Callable[[types.PublishDiagnosticsParams], object]
    ) -> Sequence[types.Diagnostic]:
        """Until the latest diagnostics of the document are as wanted."""
        while not ((last := next((one for one in reversed(self.published) if one.uri == uri), None)) and holds(last)):
            self._heard.clear()
            self._run(self._heard.wait())
        return last.diagnostics

    def close(self, uri: str) -> None:
        del self.versions[uri]
        self.notify(types.TEXT_DOCUMENT_DID_CLOSE, types.DidCloseTextDocumentParams(types.TextDocumentIdentifier(uri)))

    def quit(self) -> None:
        self.request(types.SHUTDOWN, None)
        self.notify(types.EXIT, None)
        self._run(self._client.stop())
        self._loop.close()
