"""What the tasks need to know of each language. The scorer's rules are in `morph_squad`."""

from typing import NamedTuple


class PromptWords(NamedTuple):
    """The built-in QA prompt."""

    instruction: str
    may_abstain: str  # added to the instruction
    template: str
    no_answer: str


class ReplyWords(NamedTuple):
    """Regular expressions, for any case, by which QA replies are read. Changing them changes `READER_VERSION`."""

    answer: str  # the noun of a label
    question: str
    copula: str  # "the answer is"
    source: str  # "according to the text"
    courtesy: str
    filler: str  # the other words of a lead-in
    abstentions: tuple[str, ...]  # a space stands for up to six words, and `\s` for none


class Language(NamedTuple):
    """Each part may be absent."""

    prompt: PromptWords | None = None
    replies: ReplyWords | None = None
    connectives: tuple[str, str] | None = None  # COPA's "because" and "therefore"
    names: tuple[str, ...] = ()  # that dictionaries lack, or also list as a common word that seldom opens a sentence
    capitalised: tuple[str, ...] = ()  # other words that always have a capital


LANGUAGES = {
    "cs": Language(
        prompt=PromptWords(
            instruction="Odpověz na otázku co nejkratším úryvkem z textu.",
            may_abstain="Pokud text odpověď neobsahuje, napiš „{no_answer}“.",
            template="Text: {context}\nOtázka: {question}\nOdpověď:",
            no_answer="nelze odpovědět",
        ),
        replies=ReplyWords(
            answer="odpov[ěe][ďd]í?|úryvek|úryvkem",
            question="otázka",
            copula="je|zní",
            source=r"(?:podle|dle|na základě) (?:\w+ého |\w+ých )?(?:(?:kon)?textu|informací)",
            courtesy="jistě|samozřejmě|ovšem|dobře|bohužel|omlouvám se|je mi líto",
            filler="správn[áoué]+|krátk[áý]|nejkratší|stručná|konečná|finální|výsledná|moje|má|vaše|vaši|zde|tady"
            "|toto|to|tedy|na|tuto|otázku|z|textu|ale",
            abstentions=(
                r"(nelze|nejde|nedá|nemohu|nemůžu|nedokážu|nedokáži|neumím|není\smožn[éo]|nejsem\sschop\w+)"
                " (z?odpovědět|určit|zjistit|říc[it]|najít|nalézt|vyčíst|poskytnout|uvést)",
                "(z?odpovědět|určit|zjistit|vyčíst) (nelze|nejde|nedá|nemohu|nemůžu|nedokážu)",
                r"((kon)?textu?|úryv(ek|ku)|odpověď|informac[ei]) (neobsahuje|neuvádí|nezmiňuje|neříká|nemluví"
                "|nehovoří|nepíše|neposkytuje|nenachází|nevyskytuje|nevyplývá|neodpovídá|nespecifikuje)",
                r"(kon)?textu (není|nejsou|chybí|nenaš\w+)",
                r"(není|nejsou|nenachází|neuvádí|nevyplývá) [vz]\s(\w+\s)?(kon)?textu",
                r"(nemám|neznám) (informac\w+|údaj\w*|odpověď|přístup|k\sdispozici)",
                r"^(ale\s)?(to\s)?(nevím|neuvedeno|není\suvedeno|bez\sodpovědi|žádná\sodpověď)$",
            ),
        ),
        connectives=("protože", "proto"),
    ),
    "en": Language(
        prompt=PromptWords(
            instruction="Answer the question with the shortest possible quote from the text.",
            may_abstain='If the text does not contain the answer, write "{no_answer}".',
            template="Text: {context}\nQuestion: {question}\nAnswer:",
            no_answer="unanswerable",
        ),
        replies=ReplyWords(
            answer="answer|quote",
            question="question",
            copula="is|would be",
            source=r"(?:according to|based on) the (?:provided |given )?(?:text|context|passage)",
            courtesy="sure|certainly|of course|okay|unfortunately|(?:I['\u2019]m |I am )?sorry",
            filler="the|my|your|correct|right|short|shortest|possible|final|here|here['\u2019]s|so|to|this"
            "|question|from|text|but",
            abstentions=(
                r"(cannot|can\s(t|not)|unable|not\spossible|impossible) (answer(ed)?|determined?)",
                r"i\s(cannot|can\st|could\snot|couldn\st|do\snot|don\st) (find|tell|say|information)",
                r"((con)?text|passage) (does\snot|doesn\st|never) (contain|say|mention|state|specify|provide|give"
                "|include|answer)s?",
                r"((con)?text|passage) (contains|gives|provides|has)\sno",
                r"(not|isn\st|no) (in|by|from)\sthe\s(\w+\s)?((con)?text|passage)",
                r"^(there\sis\s)?(no\sanswer|not\senough\sinformation)",
                r"^(but\s)?(i\s(do\snot|don\st)\sknow|not\s(mentioned|stated|specified|answerable))$",
            ),
        ),
        connectives=("because", "therefore"),
        names=("Anna", "Bill", "Bob", "Jack", "John", "London", "Tom"),
        capitalised=("I",),
    ),
    "et": Language(connectives=("sest", "seetõttu"), names=("Eesti", "Juku", "Liis", "Mari")),
}
