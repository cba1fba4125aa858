"""Fit the weights in learners/morphology/ranker.py, and print them with their development figures.

Usage: python scripts/fit_hybrid.py DATA [CACHE], with DATA as for benchmarks/inflection.py. It
takes about a minute, and CACHE is a file that keeps the evidence for another run. It reads
training lists and the 2022 development sets, and no test set of a shared task.
"""

import pickle
import random
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, softmax

from wuglab import Lexicon, Word
from wuglab.io.readers.wordlists import read_wordlists
from wuglab.learners.morphology.bayes import ClusterSettings
from wuglab.learners.morphology.experts import Experts, FormEvidence
from wuglab.learners.morphology.grammar.grammar import Grammar
from wuglab.learners.morphology.ranker import FormRanker, ProposalEvidence
from wuglab.learners.morphology.training_data import TrainingData

FIXED = {"head": 3.0, "precedence": 0.1, "productivity": 0.75}
"""Too few development words have a head, or rules that tie, to fit the first two. The third is
above its fitted 0.3, since a wug is more regular than the frequent words that lists are made of."""


def splits(data):
    """Names, training lexicons and development words."""
    for low in sorted((data / "sigmorphon2017").glob("*-train-low")):
        medium = read_wordlists(low.with_name(low.name.replace("low", "medium"))).lexicon
        words, language = list(medium.words), low.name.split("-")[0]
        yield f"{language} 100", replace(medium, words=words[-100:]), words[:400]
        yield f"{language} 700", replace(medium, words=words[300:]), words[:300]
    for train in sorted((data / "sigmorphon2022").glob("*.train")):
        lists = read_wordlists(train, train.with_name(f"{train.name[:3]}.dev"))
        yield train.stem, lists.lexicon, lists.test.words
    verbs = read_wordlists(data / "english" / "hayes2181.tsv", segments="ipa").lexicon
    for size in (200, 500):
        yield f"hayes {size}", replace(verbs, words=verbs.words[:size]), verbs.words[size:1000]
    for path in (data / "hungarian" / "train.tsv", data / "ratings" / "deu_train.tsv"):
        lexicon = read_wordlists(path).lexicon
        words = random.Random(0).sample(lexicon.words, 1300)
        yield path.parent.name, replace(lexicon, words=words[300:]), words[:300]
    for size, shares in ((12, [1]), (20, [7, 3]), (100, [6, 4]), (400, [8, 1, 1])):
        words = invented(size + 200, shares)
        yield f"invented {size}", Lexicon(words[:size]), words[size:]


def invented(count, shares):
    """Stems with suffixes that nothing predicts."""
    rng, stems = random.Random(count), {}
    while len(stems) < count:
        syllables = (rng.choice("bdfgklmnprstvz") + rng.choice("aeiou") for _ in range(3))
        stems["".join(syllables)[: rng.choice([3, 5])]] = None
    ends = rng.choices(["ka", "po", "li"][: len(shares)], shares, k=count)
    return [Word(tuple(stem), tuple(stem + end)) for stem, end in zip(stems, ends, strict=True)]


def evidence_on(lexicon, words):
    """For each new word: its candidates' evidence, which is right or -1, and their prospects."""
    training = TrainingData(lexicon)
    grammar = Grammar(training)
    experts = Experts(training, ClusterSettings().rules_of(training), grammar)
    ranker = FormRanker(training, experts, grammar.exceptional)
    new = [word for word in training.split(words) if (word.stem, word.tag) not in experts.listed]
    rows = []
    for word, found in zip(new, experts.candidates(new), strict=True):
        right = next((n for n, each in enumerate(found) if each.form == word.form), -1)
        evidence = np.array([each.evidence for each in found], float)
        rows.append(
            (evidence, right, np.array([ranker.proposal_evidence(word, c.evidence) for c in found]))
        )
    return rows


class Words:
    """Several sets' rows, padded to one number of candidates. Each set weighs the same."""

    def __init__(self, sets):
        rows = [row for each in sets for row in each]
        width = max(len(row[0]) for row in rows)
        self.evidence, self.proposal_evidence = (
            np.array([np.pad(row[n], ((0, width - len(row[n])), (0, 0))) for row in rows])
            for n in (0, 2)
        )
        self.absent = np.array([np.arange(width) >= len(row[0]) for row in rows])
        self.right = np.array([row[1] for row in rows])
        self.weight = np.concatenate([np.full(len(each), 1 / len(each)) for each in sets])

    def shares(self, weights):
        return softmax(np.where(self.absent, -np.inf, self.evidence @ weights), 1)

    def mean(self, weights, values):
        return np.einsum("wc,wcf->wf", self.shares(weights), values)

    def fit(self):
        found, rows = self.weight * (self.right >= 0), np.arange(len(self.right))
        chosen = self.evidence[rows, self.right]

        def choosing(w):
            loss = -found @ np.log(self.shares(w)[rows, self.right] + 1e-300)
            return loss + 1e-3 * w @ w, found @ (self.mean(w, self.evidence) - chosen) + 2e-3 * w

        bounds = [(FIXED.get(name), FIXED.get(name)) for name in FormEvidence._fields]
        weights = minimize(choosing, np.zeros(len(bounds)), jac=True, bounds=bounds).x.round(2)
        proposal_evidence, sign = (
            self.mean(weights, self.proposal_evidence),
            np.where(self.right >= 0, 1, -1),
        )

        def proposing(v):
            return self.weight @ np.logaddexp(0, -sign * (proposal_evidence @ v)) + 5e-3 * v @ v

        return weights, minimize(proposing, np.zeros(proposal_evidence.shape[1])).x.round(2)


if __name__ == "__main__":
    cache = Path(sys.argv[2]) if sys.argv[2:] else None
    if cache and cache.exists():
        sets = pickle.loads(cache.read_bytes())
    else:
        sets = {name: evidence_on(*lists) for name, *lists in splits(Path(sys.argv[1]))}
    if cache:
        cache.write_bytes(pickle.dumps(sets))
    weights, proposed = Words(list(sets.values())).fit()
    print(
        "WEIGHTS =",
        FormEvidence(*weights.tolist()),
        "\nPROPOSED =",
        ProposalEvidence(*proposed.tolist()),
    )
    for name, rows in sets.items():
        words = Words([rows])
        shares = words.shares(weights)
        stated = shares.max(1) * expit(words.mean(weights, words.proposal_evidence) @ proposed)
        right = np.mean(shares.argmax(1) == words.right)
        print(f"{name:14} right {right:.1%}, stated {stated.mean():.1%}")
