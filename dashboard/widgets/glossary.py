"""What each term means, for tooltips."""

TERMS = {
    "Accuracy": "The share of all answers that were right.",
    "Balanced accuracy": (
        "The share found of each class, averaged, so a rare class counts as much as a common one."
    ),
    "Sensitivity": "Of the films that have the finding, the share that the model found.",
    "Specificity": "Of the films without the finding, the share that the model left alone.",
    "NPV": (
        "Negative predictive value: when the model said no, the share of times that it was right."
    ),
    "MCC": "Matthews' correlation of answers and labels. 1 is perfect, and 0 is guessing.",
    "AUROC within source": (
        "The AUROC among films of the same source. If it is much lower than the AUROC, the model "
        "has learned the source."
    ),
    "Interval": (
        "The range in brackets holds the true figure about 19 times in 20. It counts "
        "patients, or groups of photos, and takes at least ten of them."
    ),
    "Noise": (
        "A difference exceeds noise when its interval leaves out zero, and swapping the two "
        "runs' answers at random rarely gives one as large."
    ),
    "Calibration": (
        "Whether a score can be read as a chance. On the dotted line, 70 of 100 films that score "
        "0.7 are positive. Click a point for its films."
    ),
    "Threshold": (
        "The score above which a film is called positive. A lower one misses fewer, and raises "
        "more false alarms."
    ),
    "Prevalence": "How common the finding is. The rarer it is, the more of the alarms are false.",
    "Twin": (
        "A published head for unequal classes. Each class has a small network and a few planes "
        "of its own, and a film goes to the class of the nearest plane."
    ),
    "Kappa": (
        "Agreement beyond what chance would give: Cohen's for two readers, and Fleiss's for more. "
        "1 is perfect, and 0 is chance. A model cannot be judged more finely than people agree."
    ),
    "Map": (
        "A t-SNE map of what a network sees. If the islands follow the source, and the classes "
        "follow the islands, a model will learn the source."
    ),
    "Recall": "Of all that truly belong to this class, the share that the model found.",
    "Precision": "When the model gave this answer, the share of times that it was right.",
    "F1": (
        "One figure from 0 to 1 that is high only when the model misses few and raises few false "
        "alarms."
    ),
    "AUROC": (
        "How well the model ranks this class above the others. 1 is perfect, and 0.5 is a coin "
        "toss."
    ),
    "AUPRC": (
        "Precision, averaged from the surest answer to the least sure. 1 is perfect, and "
        "guessing scores the class's share of all images."
    ),
    "Fold": (
        "The teaching images are cut into parts, called folds. Each is held out in turn while a "
        "model learns from the rest, and then tests it."
    ),
    "IQR": (
        "The range that holds the middle half of the folds. A wide one means that the result "
        "depends on which images taught."
    ),
    "Verdict": (
        "Confident: as clear and as familiar as the teaching images on which the model kept to "
        "your error rate. Unknown: unlike nearly all of them. Check: anything between."
    ),
    "Reliability": (
        "From 0 to 1, and high is good: how much nearer the answer's class is than the next one."
    ),
    "RS": "The paper's reliability score, 1 less the reliability. Low is good.",
    "Yes or no": (
        "Accuracy on the question of whether an object is of this class or not. It is high for "
        "any rare class."
    ),
    "Strays": (
        "Outlines that match no labelled object of this run: clutter, parts, items cut off by "
        "the edge, or items of other classes."
    ),
    "SSIM": "How alike a mask and its rebuilt copy look, up to 1.",
    "Dice": "How far a mask and its rebuilt copy overlap, up to 1.",
    "Loss": (
        "How wrong, and how sure of it, the model is. Lower is better. If it rises on held-out "
        "images, the model is learning its teaching images by heart."
    ),
}


def explain(*terms: str) -> str:
    """Write glossary entries for a `help` tooltip, which also opens on a tablet."""
    return "\n\n".join(f"**{term}.** {TERMS[term]}" for term in terms)
