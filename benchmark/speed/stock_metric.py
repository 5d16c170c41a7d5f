"""What a user of `evaluate`'s `squad_v2` runs: METRIC PREDICTIONS GOLD."""

import json
import sys
from pathlib import Path

import evaluate

if __name__ == "__main__":
    answers, gold = (json.loads(Path(name).read_bytes()) for name in sys.argv[2:])
    questions = [entry for article in gold["data"] for paragraph in article["paragraphs"] for entry in paragraph["qas"]]
    references = [
        {
            "id": entry["id"],
            "answers": {key: [each[key] for each in entry["answers"]] for key in ("text", "answer_start")},
        }
        for entry in questions
    ]
    predictions = [{"id": key, "prediction_text": text, "no_answer_probability": 0.0} for key, text in answers.items()]
    print(json.dumps(evaluate.load(sys.argv[1]).compute(predictions=predictions, references=references)))
