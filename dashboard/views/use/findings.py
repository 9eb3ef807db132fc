"""What a model of several findings made of one new film."""

from collections.abc import Sequence

from dashboard.widgets import text
from db.words import Verdict
from engine.basics.wording import decimal, listed
from engine.inference.recognition.findings import FindingAnswer, weakest_verdict


def show_findings(answers: Sequence[FindingAnswer]) -> None:
    present = [each.finding for each in answers if each.is_called]
    guess = listed(present, 20) if present else "none of its findings"
    sentences = {
        Verdict.CONFIDENT: f"The model is confident that this film shows {guess}.",
        Verdict.CHECK: f"The model's guess is {guess}. Check it yourself.",
        Verdict.UNKNOWN: "The model does not know: this is unlike its teaching films.",
    }
    text.lead(sentences[weakest_verdict(answers)])
    text.table(
        [
            {
                "Finding": each.finding,
                "Answer": "present" if each.is_called else "absent",
                "Score": decimal(each.score),
                "Verdict": each.detection.verdict.value,
            }
            for each in answers
        ]
    )
    text.small(f"Scores are not probabilities. The heat map is for {answers[0].finding}.")
