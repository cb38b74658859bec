"""Pipelines on Java's server, whose commits meet faults and rivals."""

import pytest

from bergy.exceptions import CommitStateUnknownException
from bergy.pipeline import _retry
from support.pipelines import copier, ids_in, numbers, outcomes, refs_of
from support.rest_gateway import is_commit, refusal


@pytest.fixture(autouse=True)
def _source(direct, space, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setattr(_retry, "_FIRST_WAIT_SECONDS", 0.001)
    direct.write(f"{space}.source", numbers(1, 2, 3))


def on_publication(gateway, answer):
    def once(request):
        if not (is_commit(request) and b'"bergy.pipeline.copy"' in request.body):
            return gateway.forward(request)
        gateway.answer = gateway.forward
        return answer(request)

    gateway.answer = once


@pytest.mark.parametrize("outputs", ["a", "ab"])
def test_new_outputs_are_published_and_replayed(direct, space, outputs):
    pipe = copier(direct, space, outputs=outputs, incremental=True)
    first = pipe.run()
    direct.write(f"{space}.source", numbers(4))
    pipe.run()
    branch = pipe.replay(first).branch

    for name in (f"{space}.{letter}" for letter in outputs):
        assert (ids_in(direct, name), ids_in(direct, name, branch)) == ([1, 2, 3, 4], [1, 2, 3])
        assert refs_of(direct, name) == ["main", branch]


@pytest.mark.parametrize("exists", [True, False])
@pytest.mark.parametrize("lands", ["at once", "during the retry", "after the run", "never"])
def test_a_commit_whose_answer_is_lost_publishes_once(gateway, direct, space, exists, lands):
    name, held = f"{space}.out", []
    if exists:
        direct.write(name, numbers(0))

    def lose(request):
        if lands == "at once":
            gateway.forward(request)
        elif lands == "during the retry":
            on_publication(gateway, lambda retry: (gateway.forward(request), gateway.forward(retry))[1])
        held.append(request)
        return refusal(504)

    on_publication(gateway, lose)
    pipe = copier(gateway.catalog(), space)
    pipe.run()

    assert held and (lands != "after the run" or gateway.forward(*held).status == 409)
    assert (refs_of(direct, name), ids_in(direct, name)) == (["main"], [0, 1, 2, 3][not exists :])
    assert outcomes(pipe) == ["succeeded"]


@pytest.mark.filterwarnings("ignore:the end of run")
def test_a_server_that_goes_down_with_the_commit(gateway, direct, space):
    direct.write(f"{space}.out", numbers(0))

    def land_and_go_down(request):
        gateway.forward(request)
        gateway.answer = lambda _: None

    on_publication(gateway, land_and_go_down)
    with pytest.raises(CommitStateUnknownException) as caught:
        copier(gateway.catalog(**{"max-attempts": 1}), space).run()

    assert copier(direct, space).run().id == caught.value.run_id
    assert ids_in(direct, f"{space}.out") == [0, 1, 2, 3]


@pytest.mark.parametrize("fault", [None, refusal(503)], ids=["dropped", "503"])
def test_a_fault_at_any_request_is_retried(gateway, direct, space, fault):
    direct.write(f"{space}.out", numbers(0))
    pipe = copier(gateway.catalog(**{"max-attempts": 1}), space, incremental=True)
    pipe.run()
    gateway.requests.clear()
    pipe.run()

    count = len(gateway.requests)
    for number in range(count):
        direct.write(f"{space}.source", numbers(4 + number))
        gateway.requests.clear()
        gateway.answer = lambda request, at=number + 1: (
            fault if len(gateway.requests) == at else gateway.forward(request)
        )
        pipe.run()

    assert (refs_of(direct, f"{space}.out"), ids_in(direct, f"{space}.out")) == (
        ["main"],
        list(range(4 + count)),
    )
    assert set(outcomes(pipe)) == {"succeeded"}


def test_a_rival_that_comes_just_before_the_commit_consumes_the_changes_alone(gateway, direct, space):
    direct.write(f"{space}.out", numbers(0))
    rival = copier(direct, space, incremental=True)
    on_publication(gateway, lambda request: (rival.run(), gateway.forward(request))[1])

    assert copier(gateway.catalog(), space, incremental=True).run().steps["kept"].rows_in == 0
    assert (refs_of(direct, f"{space}.out"), ids_in(direct, f"{space}.out")) == (["main"], [0, 1, 2, 3])
