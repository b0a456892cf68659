"""Random DML, schema changes and maintenance must agree with a model of the table at every snapshot."""

import os

import pytest

from tests.integration.write_model.trial import Trial

STEP_COUNT = 60


def seeds(quick, slow):
    """SKUA_SEEDS=17 runs that seed alone, and SKUA_SEEDS=100-400 those."""
    if chosen := os.environ.get("SKUA_SEEDS"):
        first, _, last = chosen.partition("-")
        return range(int(first), int(last or first) + 1)
    return [*range(quick), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(quick, quick + slow))]


def run_trial(trial, folder, record_property):
    try:
        trial.run(STEP_COUNT)
    except Exception:
        (folder / "trial.sql").write_text("".join(f"{sql};\n" for sql in trial.log))
        print(f"The statements are in {folder / 'trial.sql'}. The last one:\n{trial.log[-1]}")
        raise
    for name, count in trial.counts.items():
        record_property(name, count)
    assert trial.counts["snapshots"] >= STEP_COUNT // 4


@pytest.mark.parametrize("seed", seeds(3, 9))
def test_every_snapshot_agrees_with_the_model(seed, warehouse, connect, tmp_path, record_property):
    run_trial(Trial(seed, warehouse, connect), tmp_path, record_property)


@pytest.mark.slow
@pytest.mark.parametrize("seed", seeds(0, 2))
def test_spark_reads_and_takes_turns_writing(seed, warehouse, connect, spark, tmp_path, record_property):
    run_trial(Trial(seed, warehouse, connect, spark), tmp_path, record_property)
