"""Textual's palette raises KeyError on a page key until its list has been laid out with room for a line."""

from textual.command import CommandList, CommandPalette


class Palette(CommandPalette):
    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "command_list" and parameters in (("page_down",), ("page_up",)):
            return bool(self.query_one(CommandList).scrollable_content_region)
        return True
