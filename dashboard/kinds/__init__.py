"""What the pages show differently for each kind of dataset, beyond the engine's `Traits`."""

from collections.abc import Callable
from dataclasses import dataclass

from dashboard.kinds import equipment_results, film_results
from dashboard.widgets.visit import Visit
from db.words import Kind
from engine.analysis.results.metrics import Evaluation, RunMetrics

PHOTO_GUIDE = """**Taking good photos**

- About 12 photos of each item, and at least 5: alone, unwrapped, and whole in the frame.
- In three kinds of light: daylight, ceiling lights and a warm lamp.
- From above, and from where you would stand, with the item lying each way that it can.
- On the drape or tray that you really use. Add five photos of any other brand that you stock.
- To test the model, a few laid-out tables, with the items apart.
"""


@dataclass(frozen=True, kw_only=True)
class KindView:
    title: str
    import_uses: dict[str, str]  # to teach and then to test, each with its caption
    import_guide: str | None = None  # Markdown
    grid: str  # the runs that its paper compares
    show_results: Callable[[Visit, RunMetrics, Evaluation], None]  # below the confusion matrix
    upload_prompt: str  # for a new image


KIND_VIEWS = {
    Kind.EQUIPMENT: KindView(
        title="Equipment photos",
        import_uses={
            "One item in each photo": "The model learns from these.",
            "Laid-out tables": "These only test the model.",
        },
        import_guide=PHOTO_GUIDE,
        grid="Six runs: ResNet-18 and ResNet-50, each with 1, 3 and 5 shots.",
        show_results=equipment_results.show,
        upload_prompt="A photo of the table: from above, with the items apart and unwrapped",
    ),
    Kind.RADIOGRAPH: KindView(
        title="Radiographs",
        import_uses={
            "Films to learn from": "They also test it, held out in turn.",
            "An external test set": "From elsewhere. These only test the model.",
        },
        grid="Eight runs: ResNet-18 and MobileNetV2, each with four treatments of imbalance.",
        show_results=film_results.show,
        upload_prompt="A film, as DICOM or a picture",
    ),
}
