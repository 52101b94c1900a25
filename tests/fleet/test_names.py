import pytest

from tests.support.engine import only
from tests.support.hand_built import HEALTHY, RESOURCES, terraform
from tftui.errors import TftuiError, UsageError
from tftui.model.stack import Ref


@pytest.mark.parametrize("name", ["db", "team/db", "tf/db", "terraform/db", "Terraforms/db"])
async def test_a_name_is_taken_as_people_type_or_paste_it(scene, kind, name):
    scene.put(terraform(HEALTHY))
    assert (await scene.stack(name)).ref == Ref("team", "db", kind)


async def test_a_read_finds_a_bare_name_anywhere_and_a_write_does_not(scene):
    scene.put(terraform(HEALTHY, namespace="other"))
    assert (await scene.stack("db")).ref.namespace == "other"
    with pytest.raises(TftuiError, match="A write looks only there"):
        await scene.bench.find("db", write=True)


@only("argocd")
async def test_namesakes_are_listed_and_never_guessed_between(scene):
    scene.put(terraform(HEALTHY), (RESOURCES["flux"], terraform(HEALTHY, uid="flux")))
    with pytest.raises(TftuiError, match=r"--kind argocd.*--kind flux"):
        await scene.stack()


@pytest.mark.parametrize("name", ["", "a/b/c", "../db", "db,metadata.namespace=x"])
async def test_what_is_no_name_is_bad_usage(scene, name):
    with pytest.raises(UsageError, match="is no NAME"):
        await scene.stack(name)


async def test_an_object_is_found_with_the_right_to_get_alone(scene):
    scene.put(terraform(HEALTHY))
    scene.cluster.deny("list", scene.resource)
    assert (await scene.stack()).phase == "ready"
