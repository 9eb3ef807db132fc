from engine.analysis.results.paper_tables import encoder_rows
from engine.training.shapes import ShapeResult


def test_a_stored_shape_result_is_laid_out_as_the_papers_table():
    scores = {"count": 1200, "ssim": 0.9, "ssim_sd": 0.01, "dice": 0.8, "dice_sd": 0.02}
    row = {"encoder": "own", "blocks": 4, "pooling": True, "test": scores, "instruments": None}
    result = ShapeResult.model_validate({"encoders": [row]})
    assert result.model_dump() == {"encoders": [row]}
    assert encoder_rows(result) == [
        {
            "Encoder": "own",
            "Blocks": "4, pooling",
            "Test split: SSIM": "0.900 (0.010), of 1,200",
            "Test split: Dice": "0.800 (0.020), of 1,200",
            "This dataset: SSIM": "not measured",
            "This dataset: Dice": "not measured",
        }
    ]
