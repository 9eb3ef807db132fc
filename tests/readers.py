"""Readers with accounts, and shared readings that they carry out."""

from db.tables import Reading
from db.words import UserRole
from engine.datasets.readings.answers import Answer
from engine.datasets.readings.design import Design
from engine.datasets.readings.managing import start_round
from engine.datasets.readings.turns import answer_turn, reader_queue
from engine.platform.people.accounts import add_account


def add_readers(workspace, *names):
    """Map the name of each new account to its id. None has a password, which is slow to hash."""
    by = workspace.owner_id
    return {name: add_account(workspace, name, UserRole.ANNOTATOR, None, by) for name in names}


def start(workspace, dataset, *readers, adjudicator=None, **design):
    design = Design(readers=readers, **{"seed": 0} | design)
    return start_round(workspace, dataset, design, workspace.owner_id, adjudicator=adjudicator)


def object_of(workspace, turn):
    with workspace.db.read() as session:
        return session.get_one(Reading, turn.id).object_id


def read(workspace, round_id, user_id, answer_for, most=10**6):
    """Work through a queue. `answer_for` gives an object's class id, or its whole answer."""
    order = []
    while len(order) < most and (coming := reader_queue(workspace, round_id, user_id).coming):
        order.append(object_of(workspace, coming[0]))
        said = answer_for(order[-1])
        answer = said if isinstance(said, Answer) else Answer(class_id=said)
        answer_turn(workspace, coming[0].id, answer, user_id)
    return order
