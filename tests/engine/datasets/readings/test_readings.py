from collections import Counter
from random import Random

import pytest
from sklearn.metrics import cohen_kappa_score

from db.errors import STALE, NotAllowed, UserError
from db.tables import Object
from db.words import Kind, UserRole
from engine.analysis.study.agreement import agreements
from engine.analysis.study.readings import answer_rows, describe_design, describe_progress
from engine.api.workspace import Workspace
from engine.datasets.curation.classes import add_class, merge_classes
from engine.datasets.curation.datasets import ensure_dataset, list_datasets, set_has_findings
from engine.datasets.curation.labels import set_label
from engine.datasets.curation.undo import undo_action
from engine.datasets.readings import managing, truth, turns
from engine.datasets.readings.answers import Answer
from engine.datasets.readings.design import Design, deal, draw
from engine.datasets.readings.imported import ImportedReading, store_readings
from engine.datasets.readings.rounds import list_rounds, load_round
from engine.platform.people import access
from engine.platform.people.accounts import add_account
from engine.platform.people.members import set_members
from tests.films import cohort, film, ward
from tests.readers import add_readers, read, start
from tests.support import bring_in, save

COVID, CLEAR = 1, 2


@pytest.fixture
def dataset(workspace, tmp_path):
    """Films 1 to 4 are labelled covid, and 5 to 12 clear."""
    return ward(workspace, tmp_path, cohort(4, "covid") + cohort(8, "clear"))


@pytest.fixture
def people(workspace):
    return add_readers(workspace, "Ann", "Bo", "Cy", "Di")


def covid_in(*keys):
    return lambda key: COVID if key in keys else CLEAR


def labels(workspace, dataset):
    table = Workspace(workspace).dataset(dataset.name).objects().set_index("object")
    return table[["label", "label_origin", "status"]].T.to_dict("list")


def view_of(workspace, user_id):
    secret = access.redeem_link(workspace, access.new_link_secret(workspace, user_id))
    return access.acting_for(workspace, secret)


@pytest.mark.parametrize(("equal", "wanted"), [(False, [14, 4, 2]), (True, [8, 7, 5])])
def test_each_stratum_gets_its_share_of_a_sample_or_as_many_as_the_others(equal, wanted):
    sizes = (70, 20, 10) if not equal else (75, 20, 5)
    strata = dict(enumerate(name for name, n in zip("abc", sizes, strict=True) for _ in range(n)))
    samples = [draw(strata, Design(readers=(), size=20, equal=equal), Random(n)) for n in (0, 1)]
    for sample in samples:
        assert sorted(Counter(map(strata.get, set(sample))).values(), reverse=True) == wanted
    assert set(samples[0]) != set(samples[1])


def test_each_film_goes_to_different_readers_and_the_work_is_even():
    dealt = deal(range(30), dict.fromkeys(range(30), (7, 8, 9)), 2, Random(0))
    assert len(set(dealt)) == 60
    assert set(Counter(key for key, _ in dealt).values()) == {2}
    assert Counter(reader for _, reader in dealt) == {7: 20, 8: 20, 9: 20}


@pytest.mark.both_databases
def test_two_readers_and_an_adjudicator_set_the_labels(workspace, dataset, people):
    key, before = (
        start(workspace, dataset, "Ann", "Bo", adjudicator="Cy"),
        labels(workspace, dataset),
    )
    ann, bo = covid_in(1, 2, 3, 5), covid_in(1, 2, 4, 5, 6)
    orders = [read(workspace, key, people[name], says) for name, says in [("Ann", ann), ("Bo", bo)]]
    assert sorted(orders[0]) == sorted(orders[1]) == list(range(1, 13))
    assert orders[0] not in (orders[1], sorted(orders[0]))

    (agreement,) = agreements(load_round(workspace, key))
    theirs = cohen_kappa_score(*([*map(each, range(1, 13))] for each in (ann, bo)))
    assert (agreement.statistic, agreement.unanimous) == ("Cohen's", 9)
    assert agreement.kappa.low < agreement.kappa.value == pytest.approx(theirs)

    with pytest.raises(NotAllowed):
        truth.dispute_queue(workspace, key, people["Ann"])
    queue = truth.dispute_queue(workspace, key, people["Cy"])
    assert {turn.id for turn in queue.coming} == {3, 4, 6}
    assert sorted(queue.coming[0].opinions) == ["1 read it as: clear", "1 read it as: covid"]
    for object_id, class_id in [(3, CLEAR), (4, None)]:
        truth.adjudicate(workspace, key, object_id, Answer(class_id=class_id), people["Cy"])
    state = load_round(workspace, key)
    assert agreements(state) == [agreement]
    assert describe_progress(state).endswith(
        "9 agreed, 2 adjudicated and 1 waiting for adjudication."
    )
    assert len(list(answer_rows(state))) == 26
    assert labels(workspace, dataset) == before

    done = truth.set_labels(workspace, key, workspace.owner_id)
    assert [labels(workspace, dataset)[n] for n in (1, 3, 4, 5, 6)] == [
        ["covid", "agreed", "active"],
        ["clear", "adjudicated", "active"],
        ["covid", "imported", "unsure"],
        ["covid", "agreed", "active"],
        ["clear", "imported", "active"],
    ]
    undo_action(workspace, dataset.id, done.action_id, workspace.owner_id)
    assert labels(workspace, dataset) == before


@pytest.mark.both_databases
def test_a_reader_sees_no_dataset_with_their_films_until_done(workspace, dataset, people, tmp_path):
    ward(workspace, tmp_path / "twin", cohort(1, "covid"), name="same film")
    ward(workspace, tmp_path / "other", cohort(1, "covid"), first_seed=99, name="other")
    key, ann = start(workspace, dataset, "Ann", "Bo"), people["Ann"]
    view = view_of(workspace, ann)
    assert [each.name for each in list_datasets(view)] == ["other"]
    with pytest.raises(UserError, match="There is no reading"):
        load_round(view, key)

    own, others = (turns.reader_queue(view, key, people[n]).coming[0] for n in ("Ann", "Bo"))
    assert turns.picture_of_turn(view, own.id, ann)
    assert turns.picture_of_turn(view, others.id, ann) is None
    with pytest.raises(UserError, match=STALE):
        turns.answer_turn(view, others.id, Answer(class_id=COVID), ann)

    while coming := turns.reader_queue(view, key, ann).coming:
        assert dataset not in list_datasets(view)
        turns.answer_turn(view, coming[0].id, Answer(class_id=COVID), ann)
    assert len(list_datasets(view)) == 3


def test_a_reader_who_is_no_longer_a_member_has_no_queue(workspace, dataset, people):
    key = start(workspace, dataset, "Ann")
    (turn, *_) = turns.reader_queue(workspace, key, people["Ann"]).coming
    set_members(workspace, dataset.id, [], workspace.owner_id, limited=True)
    assert turns.duties_of(workspace, people["Ann"]) == []
    assert turns.picture_of_turn(workspace, turn.id, people["Ann"]) is None
    assert managing.possible_readers(workspace, dataset) == ["owner"]


def test_an_answer_replaces_only_one_that_was_seen_and_only_while_blind(workspace, dataset, people):
    key, ann = start(workspace, dataset, "Ann", size=2), people["Ann"]
    first, second = turns.reader_queue(workspace, key, ann).coming
    covid, clear = Answer(class_id=COVID), Answer(class_id=CLEAR)
    for _ in range(2):
        turns.answer_turn(workspace, first.id, covid, ann)
    with pytest.raises(UserError, match=STALE):
        turns.answer_turn(workspace, first.id, clear, ann)
    turns.answer_turn(workspace, first.id, clear, ann, was=covid)
    assert turns.reader_queue(workspace, key, ann).last.answer == clear
    with pytest.raises(UserError, match="class has been deleted"):
        turns.answer_turn(workspace, second.id, Answer(class_id=99), ann)
    turns.answer_turn(workspace, second.id, covid, ann)
    with pytest.raises(UserError, match=STALE):
        turns.answer_turn(workspace, first.id, covid, ann, was=clear)


def test_two_adjudicators_cannot_both_rule_on_one_film(workspace, dataset, people):
    key = start(workspace, dataset, "Ann", with_labels=True, adjudicator="Cy")
    read(workspace, key, people["Ann"], covid_in(1, 2, 3))
    truth.adjudicate(workspace, key, 4, Answer(class_id=COVID), people["Cy"])
    for object_id in (4, 5):  # ruled on already, and never in dispute
        with pytest.raises(UserError, match=STALE):
            truth.adjudicate(workspace, key, object_id, Answer(class_id=CLEAR), workspace.owner_id)


def test_nobody_reads_against_their_own_label_and_later_fixes_stay(workspace, dataset, people):
    set_label(workspace, dataset.id, [12], "covid", people["Ann"])
    key = start(workspace, dataset, "Ann", with_labels=True)
    assert sorted(read(workspace, key, people["Ann"], covid_in(1, 2, 3, 4))) == list(range(1, 12))
    set_label(workspace, dataset.id, [1], "clear", people["Bo"])
    assert "Kept 1 label" in truth.set_labels(workspace, key, workspace.owner_id).sentence
    assert labels(workspace, dataset)[1] == ["clear", "person", "active"]


def test_turns_that_are_given_back_go_to_someone_still_blind(workspace, dataset, people):
    key, owner = start(workspace, dataset, "Ann", "Bo", "Cy", each=2), workspace.owner_id
    read(workspace, key, people["Ann"], covid_in(), most=2)
    assert turns.give_back(workspace, key, people["Ann"]) == f"Gave back 6 turns of reading {key}."
    assert dataset in list_datasets(view_of(workspace, people["Ann"]))
    read(workspace, key, people["Bo"], covid_in())
    for taker in ("Ann", "Bo"):
        with pytest.raises(UserError, match="may have seen other answers"):
            managing.hand_over(workspace, key, "Ann", taker, owner)
    assert managing.possible_takers(workspace, key, "Ann") == ["Cy", "Di", "owner"]
    managing.hand_over(workspace, key, "Ann", "Cy", owner)
    assert managing.possible_takers(workspace, key, "Ann") == ["Di", "owner"]
    managing.hand_over(workspace, key, "Ann", "Di", owner)
    state = load_round(workspace, key)
    assert state.readers["Ann"].unread == 0
    assert {len(case.answers) + case.unread for case in state.cases} == {2}

    managing.close_round(workspace, key, owner)
    state = load_round(workspace, key)
    assert turns.duties_of(workspace, people["Di"]) == []
    assert state.disputed == [case for case in state.cases if len(case.answers) == 1] != []


def test_a_reading_that_was_closed_early_is_described_as_it_was_dealt(workspace, dataset, people):
    key = start(workspace, dataset, "Ann", "Bo", "Cy")
    read(workspace, key, people["Ann"], covid_in(), most=2)
    for _ in range(2):
        managing.close_round(workspace, key, workspace.owner_id)
    said = describe_design(load_round(workspace, key))
    assert said.startswith("All 12 films were dealt among 3 readers.")
    assert said.endswith("closed early, with every answer given for 0 films.")


def test_answers_follow_a_merge_of_classes(workspace, dataset, people):
    key = start(workspace, dataset, "Ann", with_labels=True)
    read(workspace, key, people["Ann"], covid_in(9))
    merge_classes(workspace, dataset.id, COVID, CLEAR, workspace.owner_id)
    (agreement,) = agreements(state := load_round(workspace, key))
    assert (agreement.unanimous, agreement.kappa.value, state.disputed) == (12, None, [])


def test_each_finding_has_its_own_agreement_and_truth(workspace, people, tmp_path):
    for number in range(10):
        save(film(number), tmp_path / f"films/{number}.png")
    dataset = ensure_dataset(workspace, "nih", Kind.RADIOGRAPH, workspace.owner_id)
    bring_in(workspace, tmp_path / "films", kind="radiograph", name="nih", folder_classes=False)
    with workspace.db.write() as session:
        set_has_findings(session, dataset.id, True)
    for name in ("Effusion", "Mass"):
        add_class(workspace, dataset.id, name, workspace.owner_id)
    key = start(workspace, list_datasets(workspace)[0], "Ann", "Bo", "Cy")

    def reader(unsure_of):
        return lambda n: Answer(
            findings={
                1: "present" if n < 5 else "absent",
                2: "uncertain" if n == unsure_of else "absent",
            }
        )

    for name, unsure_of in [("Ann", 1), ("Bo", 0), ("Cy", 0)]:
        read(workspace, key, people[name], reader(unsure_of))
    effusion, mass = agreements(load_round(workspace, key))
    assert (effusion.statistic, effusion.kappa.value, mass.unanimous) == ("Fleiss's", 1, 9)
    ruling = Answer(findings={1: "present", 2: "present"})
    truth.adjudicate(workspace, key, 1, ruling, workspace.owner_id)
    assert (
        "10 films took the truth" in truth.set_labels(workspace, key, workspace.owner_id).sentence
    )
    with workspace.db.read() as session:
        stored = [session.get_one(Object, n).findings for n in (1, 9)]
    assert stored == [{"1": "present", "2": "present"}, {"1": "absent", "2": "absent"}]


def test_a_sheets_readers_need_no_account_and_a_repeat_replaces(workspace, dataset):
    for second in (COVID, CLEAR):
        with workspace.db.write() as session:
            given = [ImportedReading(1, "R1", COVID), ImportedReading(1, "R2", second)]
            store_readings(session, dataset.id, workspace.owner_id, given)
    (info,) = list_rounds(workspace, dataset.id)
    (case,) = load_round(workspace, info.id).disputed
    assert case.answers == {"R1": Answer(class_id=COVID), "R2": Answer(class_id=CLEAR)}


def test_a_design_that_cannot_be_carried_out_is_refused(workspace, dataset, people):
    add_account(workspace, "Vi", UserRole.VIEWER, None, workspace.owner_id)
    for readers, design, message in [
        ((), {}, "at least one reader"),
        (("Ann", "ann"), {"each": 2}, "1 to 1 readers"),
        (("Zed",), {}, 'no account called "Zed"'),
        (("Vi",), {}, "must be an annotator"),
        (("Ann",), {"by": ("label",)}, "give its size"),
        (("Ann",), {"size": 4, "by": ("age",)}, "there is label, source and view"),
    ]:
        with pytest.raises(UserError, match=message):
            start(workspace, dataset, *readers, **design)
    assert list_rounds(workspace, dataset.id) == []
    films = Workspace(workspace).dataset(dataset.name)
    reading = films.start_reading(["Ann", "Bo"], sample=6, by="label", equal=True)
    assert sum(case.object_id < 5 for case in reading.state.cases) == 3
    assert reading.to_dict()["readers"]["Bo"] == {"read": 0, "unread": 6, "given_back": 0}
