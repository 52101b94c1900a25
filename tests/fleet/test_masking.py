from msgspec import structs

from tests.support.hand_built import HEALTHY, terraform
from tests.support.plans import shown, updated


async def test_a_plan_is_redacted_once_until_it_or_its_object_changes(scene, bench):
    scene.put(terraform(HEALTHY))
    stack = await scene.stack()
    plan = updated({}, {"password": "opensesame1"})
    first = await bench.masking.plan(stack, plan)
    assert "opensesame" not in str(shown(first))
    assert await bench.masking.plan(stack, plan) is first
    assert (
        await bench.masking.plan(structs.replace(stack, generation=stack.generation + 1), plan) is not first
    )
    assert "+ size = 2" in shown(await bench.masking.plan(stack, updated({}, {"size": 2})))
