"""Follows the values that span lines in plans and outputs. They are the user's, and may quote any error."""

from tftui.diagnosis import shapes


class Heredoc:
    def __init__(self) -> None:
        self.end = ""
        """The word that closes the open one."""
        self._indented = False

    def open_at(self, line: str) -> None:
        if "<<" in line and (heredoc := shapes.HEREDOC.search(line)):
            self.end, self._indented = heredoc[2], bool(heredoc[1]) and line[0] == " "

    def takes(self, line: str) -> bool:
        if line.split()[:1] in ([self.end], [f"{self.end},"]):
            self.end = ""
        elif self._indented and line[:1].strip():
            # The excerpt was cut in the middle of the value.
            self.end = ""
            return False
        return True


class Outputs:
    """Before 0.14, outputs were printed bare over many lines. An error is set off by a gap or a frame."""

    HEADING = "Outputs:"

    def __init__(self) -> None:
        self._open = self._bare = self._after_text = False

    def takes(self, line: str) -> bool:
        follows, self._after_text = self._after_text, bool(line)
        if line == self.HEADING:
            self._open, self._bare = True, False
        elif self._open and shapes.VALUE.match(line):
            self._bare |= bool(shapes.BARE_OUTPUT.match(line))
        elif self._open and line.strip(" ]})"):
            moved_on = shapes.NO_OUTPUT.match(line) or shapes.PROGRESS.match(line)
            set_off = not follows and line.startswith("Error")
            self._open = self._bare and not moved_on and not set_off
            return self._open
        return False
