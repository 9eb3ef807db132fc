from playwright.sync_api import expect

from db.words import Role
from engine.training.records import list_runs
from tests.browser.presses import double_click
from tests.browser.sharing import do_job
from tests.films import cohort, film, ward
from tests.support import images_of, save, train_here
from tests.uploading import upload

PATIENT = 300_000  # the network's first load


def test_unlike_films_lead_to_a_model_that_is_adapted_to_their_hospital(
    page, workspace, tmp_path, dinov2
):
    dataset = ward(workspace, tmp_path / "home", cohort(10, "covid") + cohort(10, "clear"))
    train_here(workspace, dataset, positive="covid", settings={"folds": 2})
    rows = cohort(20, "covid", source="B") + cohort(19, "clear", source="B")
    ward(workspace, tmp_path / "there", rows + cohort(1, "", source="B"), 100)
    new = [tmp_path / f"new{number}.png" for number in range(8)]
    for number, file in enumerate(new):
        save(film(900 + number, frame=True), file)

    page.goto("/use?view=group")
    upload(page, new)
    expect(page.get_by_text("These 8 films are unlike the teaching")).to_be_visible(timeout=PATIENT)
    page.get_by_role("button", name="Adapt it now").click()
    double_click(page, page.get_by_role("button", name="Choose 30 films"))
    expect(page.get_by_text("Still to read: 1 film.")).to_be_visible(timeout=PATIENT)
    assert sum(image.role is Role.TEST for image in images_of(workspace, dataset)) == 10

    page.get_by_role("button", name="Read them").click()
    expect(page.locator("#place")).to_have_text("1 of 1")
    with page.expect_response("**/editor/save"):
        page.locator("#classes").get_by_text("clear").click()
    page.goto("/use?view=adapt")
    page.get_by_role("button", name="Refit the model").click()
    do_job(workspace)
    page.get_by_role("button", name="See its results").click()
    expect(page.get_by_text("other films, it wrongly called")).to_be_visible()
    assert [run.recipe for run in list_runs(workspace, dataset)] == ["adapted", "quick"]
