"""What must not change, or the folders of earlier releases would be run again or misread."""

import pytest

from wuglab.design.experiment import load_experiment
from wuglab.design.export import test_rows as rows_of_tests
from wuglab.design.export import training_rows
from wuglab.design.stimuli import make_stimuli
from wuglab.studies.catalogue import experiment_path
from wuglab.sweep.plan import plan_trials


@pytest.mark.parametrize(
    ("name", "first", "last", "seed"),
    [
        ("friedman-1", "61d071b4a317c3815322", "30601b0635a52d2cd9af", 1316153840),
        ("friedman-2", "97a898ec2ce1b86821a6", "274de496def82e274608", 749827570),
        ("shi-emond", "a14e4b04df9f61e76224", "cdbe200f2f76c9bdaa2c", 1353681945),
    ],
)
def test_trials_keep_their_ids_and_seeds(name, first, last, seed):
    trials = plan_trials(load_experiment(experiment_path(name)))
    assert (trials[0].id, trials[-1].id, trials[-1].learner_seed) == (first, last, seed)


@pytest.mark.parametrize(
    ("name", "trained", "tested"),
    [
        (
            "friedman-1",
            "wFblMwlJWV aMMsL bvyhUadU wFblMwlJWV bvyhUadU aMMsL .",
            "WhEtLEcEtGQX uMEVSgVuUkzpF KLlqMx uMEVSgVuUkzpF WhEtLEcEtGQX KLlqMx .",
        ),
        ("friedman-2", "1011011000110000", "1111100000010010"),
        ("shi-emond", "duloto vomu loro duloto loro vomu .", "diso vilo fizos vilo diso fizos ."),
    ],
)
def test_a_data_set_keeps_its_items(name, trained, tested):
    loaded = load_experiment(experiment_path(name))
    stimuli = make_stimuli(loaded.design, loaded.data_sets[1])
    assert training_rows(stimuli)[0]["item"] == trained
    assert rows_of_tests(stimuli)["test"][0]["rule"] == tested
