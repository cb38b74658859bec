"""Plain functions as a production job: pinned inputs, checked outputs, and a record of each run.

>>> pipe = Pipeline("scores", catalog)
>>> @pipe.step(reads={"orders": Input("shop.orders", "day >= :run_date")}, writes="gold.scores")
... def scores(orders): ...
>>> pipe.run(params={"run_date": "2026-07-01"})
"""

from bergy.pipeline._definition import Input
from bergy.pipeline._pipeline import Pipeline
from bergy.pipeline._plan import Plan, PlannedInput, PlannedStep
from bergy.pipeline._records import Pin, Publication, Run, StepRun

__all__ = ["Input", "Pin", "Pipeline", "Plan", "PlannedInput", "PlannedStep", "Publication", "Run", "StepRun"]
