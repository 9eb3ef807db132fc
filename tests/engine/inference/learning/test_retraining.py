import json

import pytest
from typer.testing import CliRunner

from dashboard.cli.main import app
from db.errors import UserError
from engine.api.dataset import training
from engine.inference.learning import items
from engine.inference.learning.lessons import teach_lessons
from engine.inference.learning.retraining import has_news, models_of, teach_and_train
from engine.inference.learning.trial import TrialScores, try_model, unseen_inspections
from engine.inference.learning.trial_tables import changed_cases, trial_section
from engine.inference.recognition.checklists import ChecklistItem, save_checklist
from engine.inference.recognition.recogniser import Recogniser
from engine.ml.masks.rle import Rle
from engine.training.records import get_run
from tests.engine.inference.learning.test_lessons import inspect
from tests.inspecting import CLASSES, OWNER, detection
from tests.support import encoded, run_here, shape_photo, train_here

pytestmark = pytest.mark.usefixtures("shrinker")


def photograph(workspace, kit, name, seeds):
    for seed in seeds:
        photo, mask = shape_photo("bar" if name == "bag" else "ring", seed)
        items.add_item_photo(workspace, kit, name, encoded(photo), OWNER)
        newest = items.item_photos(workspace, kit, items.find_item(workspace, kit, name))[0]
        items.correct_outline(workspace, newest.image_id, Rle.encode(mask), OWNER)


@pytest.fixture
def kit(workspace):
    """Its model in use knows the three classes, and was trained in two folds."""
    dataset = items.start_kit(workspace, "kit", OWNER)
    for place, name in enumerate(CLASSES):
        photograph(workspace, dataset, name, range(10 * place, 10 * place + 3))
    save_checklist(workspace, dataset, "Tray", [*map(ChecklistItem, CLASSES)], OWNER)
    train_here(workspace, dataset, settings={"folds": 2})
    return dataset


def learn(workspace, kit):
    run, said = teach_and_train(workspace, kit, OWNER)
    with pytest.raises(UserError, match="training already"):
        teach_and_train(workspace, kit, OWNER)
    run_here(workspace, run.job.id)
    return get_run(workspace, run.id), " ".join(said)


def test_an_item_with_too_few_photos_waits_for_a_later_run(workspace, kit):
    assert not has_news(workspace, kit, models_of(workspace, kit))
    photograph(workspace, kit, "torch", [40])
    run, said = learn(workspace, kit)
    assert (run.classes, run.settings["folds"]) == (CLASSES, 2)
    assert said.endswith("It leaves out torch, for too few photos.")
    assert models_of(workspace, kit).sentence == "Run 2 is the model in use."
    inspect(workspace, kit, "bag")  # from here on, someone relies on it
    photograph(workspace, kit, " Torch ", [41])
    assert has_news(workspace, kit, models_of(workspace, kit))
    assert learn(workspace, kit)[0].classes == ["bag", "syringe", "torch", "tube"]
    assert models_of(workspace, kit).sentence == (
        "A newer model waits: run 3. Run 2 stays in use until someone chooses."
    )
    with pytest.raises(UserError, match="in the dataset already"):
        photograph(workspace, kit, "torch", [41])


def test_two_models_are_tried_only_on_what_neither_learned_from(workspace, kit):
    inspect(workspace, kit, "bag?", "tube", "syringe", said=["bag"])
    inspect(workspace, kit, "bag??", said=["not_an_item"])
    newer, _ = learn(workspace, kit)
    inspect(workspace, kit, "bag", "tube", "syringe")  # laid out as the table that taught
    later = inspect(workspace, kit, "tube", "tube?", "bag??", said=[None, "bag", "not_an_item"])
    teach_lessons(workspace, kit, OWNER)  # after both had learned

    present = get_run(workspace, 1)
    unseen = unseen_inspections(workspace, [present, newer])
    assert ([each.key for each in unseen.inspections], unseen.same_arrangement) == ([later.key], 1)
    answers = {1: ["tube", "tube?", "bag??"], 2: ["tube?", "bag", "syringe", "bag"]}

    def recognise(run_id, digest):
        return [detection(place, word) for place, word in enumerate(answers[run_id])]

    trial = try_model(workspace, present, newer, unseen, recognise)
    assert trial.scores == [TrialScores(1, 1, 0, 0, 0, 2), TrialScores(2, 1, 1, 1, 1, 1)]
    worse, better = changed_cases(trial)
    assert ([case.name for case in worse], [case.name for case in better]) == (
        [None, "tube"],
        ["bag"],
    )
    assert trial_section(trial).warnings == [
        "Run 2 ticks items that were missing.",
        "Run 2 gives more wrong ticks.",
    ]


def test_the_commands_teach_and_try(workspace, kit, monkeypatch):
    def command(*words):
        arguments = ["--workspace", str(workspace.root), *words, "--json"]
        return json.loads(CliRunner().invoke(app, arguments, catch_exceptions=False).stdout)

    monkeypatch.setattr(training, "wait_for", lambda store, job_id, _: run_here(store, job_id))
    monkeypatch.setattr(Recogniser, "recognise_stored", lambda *_: [detection(0, "bag")])
    for _ in range(4):
        inspect(workspace, kit, "bag?", said=["bag"])
    learned = command("learn", "kit")
    assert (learned["run"], learned["trial"]["inspections"]) == (2, 1)
    assert learned["trial"] == command("runs", "try", "2")
    assert (learned["trial"]["in_use"]["run"], learned["trial"]["tried"]["ticked"]) == (1, 1)
