from support.examples import run_example


def test_the_example_corrects_one_station():
    assert run_example("polars_frames.py").splitlines() == [
        "highest before: 39.0",
        "rows corrected: 30000",
        "highest after: [('station-0', 39.0), ('station-1', 37.0), ('station-2', 39.0)]",
    ]
