import re

from support.examples import run_example


def test_clustering_keeps_the_answer_and_reads_less():
    before, after = run_example("spatial_airports.py").split("Clustered")
    answer = "21 airports within a degree; the closest are EWR IDL JFK LGA NYC TSS ZYP"
    planned = [int(re.search(r"files \((\d+)%\)", part)[1]) for part in (before, after)]

    assert answer in before and answer in after
    assert "unsorted files" in before and "unsorted files" not in after
    assert planned[0] > 70 and planned[1] < 20
