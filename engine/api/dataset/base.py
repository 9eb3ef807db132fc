"""What every call on a dataset starts from."""

from db.words import Kind
from engine.api.console import Console
from engine.basics.wording import counted
from engine.datasets.curation import datasets
from engine.training.features import FeatureStore


class DatasetBase:
    """Which dataset it is, in which workspace, and where its progress is shown."""

    def __init__(
        self, features: FeatureStore, console: Console, name: str, kind: Kind | None = None
    ) -> None:
        self.name, self.store, self._kind = name, features.workspace, kind
        self._features, self._console, self._owner = features, console, self.store.owner_id

    def __repr__(self) -> str:
        info = self.info
        has = datasets.count_contents(self.store, info)
        return (
            f'<Dataset "{info.name}" ({info.kind}): {counted(has.images, info.image_noun)}, '
            f"{has.labelled:,} of {counted(has.objects, 'object')} labelled>"
        )

    @property
    def info(self) -> datasets.Dataset:
        """Its `id`, `name` and `kind`."""
        return datasets.find_dataset(self.store, self.name)
