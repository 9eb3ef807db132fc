"""Keep the networks' features in half precision, under keys that mark their maker"""

import hashlib

import numpy as np
import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"

features = sa.table("features", sa.column("key", sa.String), sa.column("vector", sa.LargeBinary))
# A vector of float32 tells its network by its length: of a token, in depth, or by lung zone.
MAKERS = {
    4 * width * tokens: f"timm/vit_{size}_patch14_dinov2.lvd142m at 224 px, crops 1"
    for size, width in (("small", 384), ("base", 768))
    for tokens in (1, 8, 11)
}
ROWS_AT_ONCE = 1000


def upgrade() -> None:
    connection = op.get_bind()
    # Measurements and searches are worked out again when they are next needed.
    connection.execute(features.delete().where(sa.func.length(features.c.vector).not_in(MAKERS)))
    keys = connection.scalars(sa.select(features.c.key)).all()
    rewrite = features.update().where(features.c.key == sa.bindparam("old"))
    for start in range(0, len(keys), ROWS_AT_ONCE):
        some = features.select().where(features.c.key.in_(keys[start : start + ROWS_AT_ONCE]))
        connection.execute(rewrite, [_halved(*row) for row in connection.execute(some).all()])


def _halved(key: str, vector: bytes) -> dict[str, object]:
    mark = hashlib.sha256(MAKERS[len(vector)].encode()).hexdigest()[:8]
    with np.errstate(all="ignore"):  # a search of the same length, which no key will ask for
        half = np.frombuffer(vector, "<f4").astype("<f2")
    return {"old": key, "key": mark + key[len(mark) :], "vector": half.tobytes()}
