"""A warning event counts only until a later event about the same thing resolves it."""

import pytest

from tests.support.diagnosis import ago, causes, explained, stack, why
from tftui.model.evidence import Event

TIMED_OUT = stack(message="runner pod did not become ready")
PAIRS = [
    (
        "runner-unschedulable",
        ("FailedScheduling", "0/2 nodes are available: 2 Insufficient cpu."),
        ("Scheduled", "Successfully assigned infra/{pod} to node-3"),
    ),
    (
        "image-pull-failed",
        ("Failed", 'Failed to pull image "runner:9": pull QPS exceeded'),
        ("Pulled", 'Successfully pulled image "runner:9" in 3s'),
    ),
    (
        "runner-quota-exhausted",
        ("FailedCreate", 'pods "a" is forbidden: exceeded quota: compute, requested: pods=1'),
        ("SuccessfulCreate", "Created pod: a"),
    ),
]
STORIES = [(1, "a", True), (5, "a", True), (9, "a", False), (1, "b", False)]


@pytest.mark.parametrize(("cause", "trouble", "relief"), PAIRS)
@pytest.mark.parametrize(("age", "pod", "resolved"), STORIES)
def test_in_a_table_of_events(cause, trouble, relief, age, pod, resolved):
    [finding] = explained(
        f"5m  Warning  {trouble[0]}  pod/a  {trouble[1]}\n"
        f"{age}m  Normal  {relief[0]}  pod/{pod}  {relief[1].format(pod=pod)}\n"
    )
    assert (finding.cause, finding.severity) == (cause, "info" if resolved else "error")


@pytest.mark.parametrize(("cause", "trouble", "relief"), PAIRS)
@pytest.mark.parametrize(("age", "pod", "resolved"), STORIES)
def test_in_the_events_of_an_object(cause, trouble, relief, age, pod, resolved):
    events = tuple(
        Event(uid=reason, time=ago(minutes), warning=warning, reason=reason, message=text, about=about)
        for minutes, warning, reason, text, about in [
            (5, True, *trouble, "Pod/a"),
            (age, False, relief[0], relief[1].format(pod=pod), f"Pod/{pod}"),
        ]
    )
    assert (cause not in causes(why(TIMED_OUT, events=events))) == resolved
