"""The examples at the end of each `--help`."""

_EXAMPLES = (
    "demo",
    "demo --out runs/demo",
    "score predictions.json czech_squad:v2.0:validation",
    "score predictions.csv gold.json --explain --against baseline.csv",
    "export czech_squad data/czech_squad",
    "eval qa deepset/xlm-roberta-large-squad2 czech_squad:v2.0:validation --limit 100",
    "eval qa runs/qa questions.json --lang en --match squad",
    "eval copa facebook/xglm-564M estcopa:human:test",
    "eval copa tartuNLP/gpt-for-est-base xcopa:et:test --sweep-tags",
    "train qa FacebookAI/xlm-roberta-base --train squad:v2.0 --test czech_squad:v2.0 --out runs/qa",
    "train qa FacebookAI/xlm-roberta-base --train sample_qa --max-steps 2 --out runs/trial",
    "train copa FacebookAI/xlm-roberta-base --train estcopa:mtee copa --validation estcopa:mtee --out runs/copa",
    "train lm base --train wiki.txt@wiki crawl.jsonl --out runs/gpt",
    "translate squad:v1.1:train translated.json --translator Helsinki-NLP/opus-mt-en-cs --to cs",
    "locate squad:v1.1:train translated.json train-v1.1.json --review spans.html",
    "sheet export copa:en:validation machine.jsonl sheet.csv",
    "sheet import sheet.csv machine.jsonl edited.jsonl",
    "ter machine.jsonl edited.jsonl",
    "compare runs/baseline runs/mine",
    "report runs --out report.html",
    "report runs --figure curves --out curves.pdf",
    "push runs/qa you/xlm-r-czech-qa --dry-run",
    "push metric you/morph_squad --public",
    "run czech_table2 --dry-run",
    "run czech_table2 --only 'xlmr-base-v1.1-*' --out runs/table2",
)


def examples(*commands: str) -> str:
    """An epilog with these commands' examples. `\\b` keeps its lines from being wrapped, so they can be pasted."""
    lines = [f"  czest {line}" for command in commands for line in _EXAMPLES if f"{line} ".startswith(f"{command} ")]
    return "\n".join(["\b", "Examples:", *lines])
