import random

import pytest
from rich.text import Text

from tests.support.plan_app import PlanApp
from tests.support.plans import TEXT, plan_of, resource, updated
from tftui.terraform.plan import read_plan
from tftui.ui.plan import page

PLAN = read_plan(TEXT.encode())


def fleet(size):
    creates = [resource(f"a.b[{n}]", "create", after={"name": f"node-{n}-x"}) for n in range(size)]
    deletes = [
        resource(f"module.z.{kind}.old", "delete", {f"k{n}": n for n in range(40)})
        for kind in ("aws_eip", "aws_kms_key")
    ]
    return plan_of(*creates, *deletes)


def on_screen(app, text):
    return any(text in " ".join(row.split()) for row in app.rows)


async def test_a_small_pane_shows_the_counts_and_every_destroy_at_once():
    async with (app := PlanApp()).run_test(size=(78, 9)) as pilot:
        app.view.show(fleet(50), [Text("plan-main-1 [pending]", "cyan")])
        assert [row[1:] for row in app.rows[:4]] == [
            "plan-main-1 [pending]",
            "Plan: 50 to add, 0 to change, 2 to destroy.",
            "- module.z.aws_kms_key.old  destroy  ! holds data: key",
            "- module.z.aws_eip.old  destroy",
        ]
        await pilot.press("j", "j", "j", "enter")
        assert app.rows[0] == "▶ ▾ - module.z.aws_eip.old  destroy"
        for y in range(9):
            strip = app.view.render_line(y)
            assert strip.cell_length == app.view.size.width
            assert y == 0 or {segment.style.bgcolor for segment in strip} == {app.view.rich_style.bgcolor}


async def test_keys_and_clicks_fold_group_and_reveal():
    async with (app := PlanApp()).run_test(size=(80, 40)) as pilot:
        app.view.show(PLAN)
        await pilot.press("]", "]", "[")
        assert "aws_db_instance.main" in app.cursor_row
        await pilot.press("j", "j", "space")
        assert "▸ -/+ module.data" in app.cursor_row
        assert not on_screen(app, "mysql")
        await pilot.click(app.view, offset=(9, app.rows.index(app.cursor_row)))
        assert on_screen(app, "mysql")
        assert not on_screen(app, "a -> b")
        await pilot.press("z")
        assert on_screen(app, "a -> b")
        await pilot.press("m")
        assert app.rows[1] == " ▾ module.data (1)"
        await pilot.press("o")
        assert on_screen(app, "Terraform will perform the following actions:")
        assert app.view.export().endswith(TEXT)


async def test_old_and_new_stand_side_by_side_when_there_is_room():
    def beside():
        return any(
            '"mysql"' in row.partition("│")[0] and "postgres" in row.partition("│")[2] for row in app.rows
        )

    async with (app := PlanApp()).run_test(size=(160, 30)) as pilot:
        app.view.show(PLAN)
        assert beside()
        await pilot.resize_terminal(80, 30)
        assert not beside()
        await pilot.press("|")
        assert beside()


async def test_a_long_value_can_be_read_to_its_end_wrapped_or_not():
    async with (app := PlanApp()).run_test(size=(80, 24)) as pilot:
        app.view.show(updated({"url": "a" * 25 + "/old-end"}, {"url": "a" * 25 + "/new-end"}))
        assert on_screen(app, "/new-end")
        await pilot.press("w")
        assert not on_screen(app, "/new-end")
        await pilot.press(*["right"] * 3)
        assert on_screen(app, "/new-end")
        await pilot.press("w")
        assert on_screen(app, "Plan: 0 to add")


async def test_search_unfolds_what_it_finds_and_goes_round():
    async with (app := PlanApp()).run_test(size=(80, 12)):
        app.view.show(fleet(2000))
        assert app.view.find("NODE-199") == 11
        assert "node-199-x" in app.cursor_row
        app.view.next_match(-1)
        assert "node-1999-x" in app.cursor_row
        app.view.next_match(1)
        assert "node-199-x" in app.cursor_row
        assert app.view.find("nowhere") == 0
        app.view.next_match(1)
        app.view.show(PLAN)
        for text in ('note = "a -> b', "forces replacement", "<<-EOT", "value ="):
            assert app.view.find(text)
            assert text in " ".join(app.cursor_row.split())


async def test_an_equal_plan_keeps_the_position_and_another_starts_at_the_top():
    async with (app := PlanApp()).run_test(size=(80, 12)) as pilot:
        app.view.show(fleet(50), [Text("1m ago")])
        await pilot.press("G", "pageup")
        before = app.rows
        app.view.show(fleet(50), [Text("2m ago"), Text("outdated")])
        assert app.rows == before
        app.view.show(fleet(51))
        assert app.cursor_row.startswith("▶Plan: 51 to add")
        app.view.show_notice([Text("The plan is \x1b[2Jencrypted.")])
        assert [row for row in app.rows if row] == [" The plan is encrypted."]
        assert app.view.export() == "The plan is encrypted.\n"


async def test_a_large_plan_is_laid_out_only_as_far_as_it_is_unfolded(monkeypatch):
    laid_out = []
    monkeypatch.setattr(page, "unified", lambda item, width: laid_out.append(item) or [[]])
    async with (app := PlanApp()).run_test(size=(80, 24)) as pilot:
        app.view.show(fleet(5000))
        await pilot.press("G")
        assert "a.b[4999]" in app.cursor_row
        assert 0 < len(laid_out) < 1000


@pytest.mark.parametrize("plan", [None, PLAN, fleet(30), plan_of()], ids=["nothing", "text", "json", "empty"])
async def test_no_order_of_keys_loses_the_cursor(plan):
    rng = random.Random(5)
    async with (app := PlanApp()).run_test(size=(60, 8)):
        view = app.view
        if plan:
            view.show(plan)
        for _ in range(300):
            await view.run_action(rng.choice(view.BINDINGS).action)
            if rng.random() < 0.2:
                view.find(rng.choice(["e", "k3", "", "EOT", " "]))
            if rng.random() < 0.2:
                view.next_match(rng.choice([1, -1]))
            assert sum(row.startswith("▶") for row in app.rows) == (plan is not None)


async def test_a_tab_in_a_text_plan_does_not_reach_the_terminal():
    async with (app := PlanApp()).run_test(size=(80, 24)):
        app.view.show(read_plan(TEXT.replace("mysql", "my\tsql").encode()))
        assert any('"my sql"' in row for row in app.rows)


async def test_the_raw_text_of_a_large_plan_is_searched_and_scrolled_to_its_end():
    async with (app := PlanApp()).run_test(size=(30, 10)) as pilot:
        app.view.show(fleet(400))
        await pilot.press("o")
        await app.workers.wait_for_complete()
        assert app.view.find("node-321-x") == 1
        assert "node-321-x" in app.cursor_row
        await pilot.press("G")
        assert "node-399-x" in app.cursor_row


async def test_raw_text_keeps_every_line_where_passages_meet(monkeypatch):
    monkeypatch.setattr(page, "_PASSAGE_SIZE", 1)
    async with (app := PlanApp()).run_test(size=(100, 50)) as pilot:
        app.view.show(PLAN)
        await pilot.press("o")
        lines = PLAN.text.split("\n")
        assert [row[1:] for row in app.rows[1 : len(lines) + 1]] == lines
        assert app.view.export().endswith(f"\n{PLAN.text}\n")


async def test_a_movement_key_from_the_settings_works_in_a_plan():
    app = PlanApp()
    async with app.run_test() as pilot:
        app.set_keymap({"down": "J"})
        app.view.show(read_plan(TEXT.encode()))
        app.view.focus()
        await pilot.pause()
        first = app.cursor_row
        await pilot.press("j")
        assert app.cursor_row == first
        await pilot.press("J")
        assert app.cursor_row != first
