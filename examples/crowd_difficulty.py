# %% [markdown]
# # Recovering item difficulty from a simulated crowd
#
# Everyone answers an easy item rightly and a random one by chance. On a hard item, each annotator
# follows their own confusion matrix. All votes here are simulated, so the truth is known.

# %%
import numpy as np

import splitvote as sv

crowd = sv.simulate_crowd(
    "discrete-difficulty",
    n_items=2000,
    n_annotators=30,
    n_classes=3,
    ratio=0.7,
    ratio_diff=0.4,
    random=0.3,
    imbalance_votes=True,
    seed=5,
)
print(crowd)

# %% [markdown]
# ## Look at the crowd
#
# The votes on each item, the difficulties, and a good and a bad annotator's confusion matrices.

# %%
chart = sv.plots.plot_crowd(crowd)
chart.savefig("crowd.png")
chart

# %% [markdown]
# ## Aggregate
#
# No method can find a random item's class, so accuracy has a ceiling. Log loss shows which methods
# know that they cannot.

# %%
results = {
    method: sv.aggregate(crowd.votes, method)
    for method in ("majority", "dawid_skene", "auto", "difficulty")
}
for method, result in results.items():
    given_to_truth = result.probabilities[np.arange(len(crowd.truth)), crowd.truth]
    accuracy = np.mean(result.labels == crowd.truth)
    loss = -np.log(np.maximum(given_to_truth, 1e-6)).mean()
    print(f"{method:12} accuracy {accuracy:.3f}   log loss {loss:.3f}")

# %% [markdown]
# ## Recover the difficulty
#
# The `difficulty` method fits the model that made the votes. Its mistakes fall mostly on items with
# few votes.

# %%
table = results["difficulty"].consensus
named = np.asarray(table.column("difficulty"))
right, few = named == crowd.difficulties, np.asarray(table.column("votes")) <= 5
print(f"Named rightly: {right.mean():.1%}, and {right[few].mean():.1%} with up to five votes.")
for planted in ("easy", "hard", "random"):
    found = named[crowd.difficulties == planted]
    print(f"{planted:7}", {kind: int((found == kind).sum()) for kind in ("easy", "hard", "random")})
print(table.select("item", "label", "votes", "difficulty", "chance_random")[:5])
