import cmath

from engine.ml.evaluation.arrangements import same_arrangement

TABLE = {1: (100 + 100j, 30 + 150j), 2: (200 + 110j, 40 + 160j), 3: (330 + 200j, 120 + 40j)}


def test_another_view_of_part_of_a_table_is_the_same_arrangement():
    turned = {
        key: (2j * middle + 50, 2 * complex(size.imag, size.real))
        for key, (middle, size) in TABLE.items()
    }
    assert same_arrangement(TABLE | {4: (500 + 0j, 50 + 50j)}, turned)


def test_a_table_on_which_an_item_has_moved_is_another():
    assert not same_arrangement(TABLE, TABLE | {3: (330 + 330j, 120 + 40j)})
    assert not same_arrangement(TABLE, {1: TABLE[2], 2: TABLE[1], 3: TABLE[3]})


def test_two_items_must_keep_their_distance_and_their_turn():
    pair = {key: TABLE[key] for key in (1, 2)}
    assert same_arrangement(pair, {key: (m + 40, size) for key, (m, size) in pair.items()})
    assert not same_arrangement(pair, pair | {2: (300 + 110j, 40 + 160j)})
    assert not same_arrangement(pair, pair | {2: (200 + 110j, cmath.rect(165, 0.3))})
