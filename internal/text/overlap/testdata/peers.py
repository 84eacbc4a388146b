"""Scores each pair in a JSON list of texts with NLTK's BLEU and rouge-score's ROUGE-L."""

import json
import re
import sys
from pathlib import Path

from nltk.translate.bleu_score import SmoothingFunction, corpus_bleu, sentence_bleu
from rouge_score.rouge_scorer import RougeScorer


class Tokenizer:
    def tokenize(self, text: str) -> list[str]:
        return re.findall(r"\w+|[^\w\s]", text.lower())


texts = json.loads(Path(sys.argv[1]).read_bytes())
tokens = [Tokenizer().tokenize(text) for text in texts]
candidates, references = tokens[::2], [[reference] for reference in tokens[1::2]]
smooth, rouge = SmoothingFunction().method1, RougeScorer(["rougeL"], tokenizer=Tokenizer())
scores = {
    "corpus": corpus_bleu(references, candidates, smoothing_function=smooth),
    "bleu": [
        [sentence_bleu(reference, candidate, [1 / n] * n, smooth) for n in (1, 2, 3, 4)]
        for reference, candidate in zip(references, candidates, strict=True)
    ],
    "rouge": [rouge.score(r, c)["rougeL"].fmeasure for c, r in zip(texts[::2], texts[1::2], strict=True)],
}
print(json.dumps(scores))
