import pytest

from db.words import Role
from engine.analysis.results.metrics import load_metrics
from engine.analysis.results.summary import summarise
from engine.datasets.curation.bulk import Selection
from tests.films import cohort, fair, ward
from tests.support import train_here

pytestmark = [pytest.mark.usefixtures("shrinker"), pytest.mark.both_databases]


def test_letting_judged_test_images_teach_is_said_until_the_test_set_is_new(workspace, tmp_path):
    def trained():
        run = train_here(workspace, dataset, positive="covid", settings={"folds": 2})
        metrics = load_metrics(workspace, run)
        return metrics, [summarise(metrics, each).hindsight for each in metrics.evaluations]

    def let_teach(images):
        Selection(workspace, dataset.id, images, workspace.owner_id).set_role(Role.TEACH)

    dataset = ward(workspace, tmp_path / "teach", fair(4, 4))
    ward(workspace, tmp_path / "test", cohort(3, "clear"), 500, role=Role.TEST)
    metrics, said = trained()
    assert said == [None, None]

    tests = [prediction.example.image_id for prediction in metrics.evaluations[0].predictions]
    let_teach(tests[:2])
    on_test, on_teaching = trained()[1]
    assert on_test == (
        "This score may be too high, as its images were chosen with hindsight: 2 films moved "
        "between testing and teaching after a model's answer was shown."
    )
    assert on_teaching is None

    let_teach(tests)
    ward(workspace, tmp_path / "new", cohort(2, "clear"), 600, role=Role.TEST)
    assert trained()[1] == [None, None]
