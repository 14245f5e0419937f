# %% [markdown]
# # Soft evaluation on CIFAR-10H
#
# About fifty people labelled each of the 10,000 CIFAR-10 test images (Peterson, Battleday,
# Griffiths and Russakovsky, ICCV 2019; CC BY-NC-SA 4.0). This goes from how much they disagree to
# what to report about two models.
#
# Set `CIFAR10H` to a folder with `cifar10h-counts.npy` and `labels.npy`, which
# `splitvote datasets fetch cifar10h` downloads, and with each network's test probabilities as
# `models/NAME.npy`. Without it, two small models are trained on simulated votes.

# %%
import os
from pathlib import Path

import numpy as np
from scipy.special import softmax

import splitvote as sv

CLASSES = ["airplane", "automobile", "bird", "cat", "deer", "dog", "frog", "horse", "ship", "truck"]


def real_study(folder):
    votes = sv.SoftLabels.from_counts(np.load(folder / "cifar10h-counts.npy"), classes=CLASSES)
    models = {path.stem: np.load(path) for path in sorted(folder.glob("models/*.npy"))}
    return votes, np.load(folder / "labels.npy"), models


def simulated_study():
    """Items are points near ten centres, and people confuse the classes whose centres are near."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.naive_bayes import GaussianNB

    random = np.random.default_rng(0)
    centres, labels = random.normal(size=(10, 8)), random.integers(10, size=4000)
    points = centres[labels] + 0.8 * random.normal(size=(4000, 8))
    distances = ((points[:, None] - centres) ** 2).sum(axis=2)
    counts = random.multinomial(50, softmax(-distances / 1.28, axis=1))
    features = points @ random.normal(size=(8, 20))  # Correlated, which misleads naive Bayes.
    train, test = slice(0, 1000), slice(1000, None)
    models = {
        name: model.fit(features[train], counts[train].argmax(axis=1)).predict_proba(features[test])
        for name, model in [("logistic", LogisticRegression(max_iter=500)), ("bayes", GaussianNB())]
    }
    return sv.SoftLabels.from_counts(counts[test], classes=CLASSES), labels[test], models


folder = Path(os.environ.get("CIFAR10H", "cifar10h"))
if (folder / "cifar10h-counts.npy").exists() and any(folder.glob("models/*.npy")):
    title, (votes, labels, models) = "CIFAR-10H", real_study(folder)
else:
    title, (votes, labels, models) = "Simulated votes on ten classes", simulated_study()
print(title, votes, sep="\n")

# %% [markdown]
# ## How much do people disagree?
#
# Alpha corrects agreement for chance. The pairs of classes show where the disagreement lies.

# %%
report = sv.report(votes, models, labels=labels, title=title)
print(report.agreement, report.confused_classes[:3], sep="\n\n")
chart = sv.plots.plot_disagreement(report).figure
chart.savefig("disagreement.png")
chart

# %% [markdown]
# ## Does the verdict survive?
#
# Each model is scored three ways: its decisions against one label, its decisions against
# everyone's votes, and its probabilities against those votes. A verdict sets the first difference
# beside the second.

# %%
print(report.scores.where(measure="accuracy").select("model", "reference", "output", "value"))
print(report.verdicts.select("a", "b", "outcome", "soft_winner", "decided_differently"))
chart = sv.plots.plot_differences(report).figure
chart.savefig("differences.png")
chart

# %% [markdown]
# ## How much room is left?
#
# No model can match every vote when people disagree. The two `majority` ceilings bracket the best
# soft accuracy there can be.

# %%
print(report.ceilings)
chart = sv.plots.plot_ceilings(report).figure
chart.savefig("ceilings.png")
chart

# %% [markdown]
# ## Are the probabilities right?
#
# Soft accuracy rewards decisiveness. Sharpening a model's probabilities changes no decision and
# raises it, while the proper scores show that the probabilities got worse.

# %%
name, probabilities = next(iter(models.items()))
sharpened = probabilities**4 / (probabilities**4).sum(axis=1, keepdims=True)
both = {"sharpened": sharpened, name: probabilities}
result = sv.evaluate(votes, both, measures=["accuracy", "brier"])
print(
    result.differences.where(output="probabilities").select(
        "a", "b", "measure", "value", "low", "high"
    )
)

# %% [markdown]
# ## What to report
#
# Give accuracy under both references with the ceiling, the paired difference with its interval,
# and one proper score. The findings say this in words, and the page holds the rest.

# %%
print(*report.findings, sep="\n")
report.save("report.html")
