"""The line on which a filter, a search or a command is typed."""

from collections.abc import Callable, Iterable
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.geometry import Size
from textual.suggester import Suggester
from textual.widgets import Input, Label

Completions = Callable[[str], Iterable[str]]


class _Completer(Suggester):
    def __init__(self, completions: Completions) -> None:
        super().__init__(use_cache=False, case_sensitive=True)
        self.completions = completions

    def first(self, value: str) -> str | None:
        return next(
            (text for text in self.completions(value) if text.startswith(value) and text != value), None
        )

    async def get_suggestion(self, value: str) -> str | None:
        return self.first(value)


class Field(Input):
    """An input that writes nothing to an idle terminal."""

    def __init__(
        self,
        value: str = "",
        placeholder: str = "",
        *,
        id: str | None = None,
        suggester: Suggester | None = None,
    ) -> None:
        super().__init__(value, placeholder, id=id, suggester=suggester, compact=True)
        self.cursor_blink = False

    def validate_virtual_size(self, size: Size) -> Size:
        """Each new size lays out the whole screen, so all text that fits has one size."""
        return size.with_width(max(size.width, self.content_size.width))


class Prompt(Horizontal):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("tab", "complete", show=False),
        Binding("escape", "cancel", show=False),
    ]

    def __init__(
        self,
        sign: str,
        placeholder: str,
        on_end: Callable[[str | None], None],
        on_change: Callable[[str], None] | None = None,
        completions: Completions = lambda _: (),
    ) -> None:
        """`on_end` gets the text, or None if the prompt was left."""
        super().__init__()
        self._sign = sign
        self._on_end = on_end
        self._on_change = on_change
        self._completer = _Completer(completions)
        self.field = Field(placeholder=placeholder, suggester=self._completer)
        self._ended = False

    def compose(self) -> ComposeResult:
        yield Label(f" {self._sign}", markup=False)
        yield self.field

    def on_input_changed(self, event: Input.Changed) -> None:
        if self._on_change and not self._ended:
            self._on_change(event.value)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        self._end(event.value)

    def on_descendant_blur(self) -> None:
        if self.app.app_focus:
            self._end(None)

    def action_complete(self) -> None:
        if completed := self._completer.first(self.field.value):
            self.field.value = completed
            self.field.action_end()

    def action_cancel(self) -> None:
        self._end(None)

    def _end(self, text: str | None) -> None:
        if not self._ended:
            self._ended = True
            self._on_end(text)
            self.remove()
