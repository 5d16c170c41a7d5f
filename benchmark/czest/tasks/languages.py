"""What the tasks need to know of each language. The scorer's rules are in `morph_squad`."""

from typing import NamedTuple


class PromptWords(NamedTuple):
    """The built-in QA prompt."""

    instruction: str
    may_abstain: str  # added to the instruction
    template: str
    no_answer: str


class CopaWords(NamedTuple):
    """The keys of a `--wording` file. A run needs only those that it uses."""

    because: str = ""
    therefore: str = ""  # in lm-evaluation-harness's prompt
    cause: str = ""  # the two questions of the `prompt`
    effect: str = ""
    prompt: str = ""  # for a model that replies


class ReplyWords(NamedTuple):
    """Regular expressions, for any case, by which replies are read. Changing them changes `READER_VERSION`.

    In `topic`, `unsaid` and `abstention`, accents do not count, and `~` stands for up to six words.
    """

    answer: str  # the noun of a label
    excerpt: str  # that of a label before an answer or only its evidence
    copula: str  # "the answer is"
    source: str  # "according to the text"
    courtesy: str
    filler: str  # the other words of a lead-in
    topic: str  # shows that a clause is about the text or the question
    unsaid: str  # abstains with a `topic`, or alone
    abstention: str  # abstains anyway
    option: str  # the noun before a choice's letter
    approval: str  # of a choice
    denial: str
    conjunction: str  # opens a clause that is approved or denied on its own


class Language(NamedTuple):
    """Each part may be absent."""

    prompt: PromptWords | None = None
    replies: ReplyWords | None = None
    copa: CopaWords = CopaWords()
    yes_no: tuple[str, ...] = ()  # the gold answers of yes/no questions, in lower case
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
            answer="odpov[ěe][ďd]í?|výsledek|řešení",
            excerpt="úryvek|úryvkem|citace",
            copula="je|zní",
            source=r"(?:podle|dle|na základě) (?:\w+ého |\w+ých )?(?:(?:kon)?textu|informací)",
            courtesy="jistě|jasně|určitě|samozřejmě|ovšem|dobře|bohužel|omlouvám se|je mi líto|ráda? pomohu",
            filler="správn[áoué]+|krátk[áý]|nejkratší|stručná|přesná|konečná|finální|výsledná|moje|má|vaše|vaši|zde"
            "|tady|toto|to|tedy|na|tuto|otázku|z|textu|ale",
            topic=r"(kon)?textu?|článe?ku?|pasáž[ei]?|odstave?c[ei]?|úryve?ku?|informac\w+|údaj[eů]?|odpověď|otáz[kc]\w+"
            "|zmínk[ay]|^(kdo|kdy|kde|jak[áýé]?|proč|kolik|zda)",
            unsaid="(nelze|nejde|nedá|není možn[éo])~(určit|zjistit|říc[it]|najít|nalézt|vyčíst|poskytnout|uvést)"
            "|(určit|zjistit|vyčíst) (nelze|nejde|nedá)|neobsahuje|neuvádí|nezmiňuje|neříká|nemluví|nehovoří|nepíše"
            r"|neposkytuje|nedává|nezabývá|nedozvíme|neexistuje|nenalezena|nedostatek"
            r"|nenachází|nevyskytuje|nevyplývá|neodpovídá|nespecifikuje|nenaš[el]\w+|chybí"
            "|(není|nejsou|nebyl[aoy]?)~((znám|nalezen|uveden)[aoy]?|dostupn[áé]|k dispozici|dostatek)|neuvedeno",
            abstention=r"(nemohu|nemůžu|nedokážu|nedokáži|neumím|nejsem schop\w+)~(z?odpovědět|určit|zjistit|říc[it]"
            "|najít|nalézt|vyčíst|poskytnout|uvést)|(nelze|nejde|nedá|není možn[éo])~z?odpovědět|nezodpověditeln[áé]"
            r"|z?odpovědět (nelze|nejde|nedá|nemohu|nemůžu|nedokážu)|textu~(není|nejsou)|(není|nejsou)~v (\w+ )?textu"
            r"|(není|nejsou)~(uveden|zmíněn)[aoy]?|(nemám|neznám)~(informac\w+|údaj\w*|odpověď|přístup|k dispozici)"
            "|nevím|^nejsem si jist[áý]|^(neznámé|bez odpovědi|žádná odpověď)$",
            option="možnost|varianta|volba|písmeno",
            approval=r"správn\w+|pravděpodobn\w+|logičtější|vybírám|volím",
            denial=r"ne|není|nikoliv?|nedává|nesouvisí|méně|ani|než|ne(?:správn|pravděpodobn)\w+",
            conjunction="ale|nýbrž|než|protože",
        ),
        copa=CopaWords(
            because="protože",
            therefore="proto",
            cause="Co bylo příčinou?",
            effect="Co se stalo v důsledku toho?",
            prompt="Situace: {premise} {question}\n{choices}\n"
            "Vyber pravděpodobnější možnost a odpověz jen jejím písmenem.\nOdpověď:",
        ),
        yes_no=("ano", "ne"),
    ),
    "en": Language(
        prompt=PromptWords(
            instruction="Answer the question with the shortest possible quote from the text.",
            may_abstain='If the text does not contain the answer, write "{no_answer}".',
            template="Text: {context}\nQuestion: {question}\nAnswer:",
            no_answer="unanswerable",
        ),
        replies=ReplyWords(
            answer="answer|response|output|assistant",
            excerpt="quote|excerpt",
            copula="is|would be|seems to be|seems",
            source=r"(?:according to|based on) the (?:provided |given )?(?:text|context|passage|information)",
            courtesy="sure|certainly|of course|okay|unfortunately|(?:I['\u2019]m |I am )?sorry",
            filler="the|my|your|correct|right|exact|best|short|shortest|possible|final|here|here['\u2019]s|so|to|this|it"
            "|question|from|text|provided|but",
            topic="(con)?text|passage|article|paragraph|document|information|answer|question|mention",
            unsaid="(cannot|can t|can not|unable|not possible|impossible)~(determined?|find|found|tell|say)"
            "|(does not|doesn t|never)~(contain|say|mention|state|specify|provide|give|include|answer)s?"
            "|(contains|gives|provides|has|there is) no|(not|isn t)~(provided|given|found|available|known|enough)"
            "|insufficient",
            abstention="(cannot|can t|can not|unable|not possible|impossible)~answer(ed)?|^(unknown|n a)$"
            "|^i a?m not sure"
            "|^no answer|i (cannot|can t|could not|couldn t|do not|don t)~(know|find|tell|say|determine|information)"
            r"|(not|isn t|no)~(in|by|from) the (\w+ )?((con)?text|passage)"
            r"|(not|isn t) (\w+ly )?(mentioned|stated|specified|answerable)",
            option="option|choice|alternative|letter",
            approval="correct|right|best|better|likel(?:y|ier)|plausible|choose|pick",
            denial=r"not|\w+n['\u2019]t|cannot|less|unlikely|implausible|incorrect|wrong|unrelated|neither|nor|than",
            conjunction="but|than|because",
        ),
        copa=CopaWords(
            because="because",
            therefore="therefore",
            cause="What was the cause?",
            effect="What happened as a result?",
            prompt="Situation: {premise} {question}\n{choices}\n"
            "Choose the more likely option, and reply with its letter only.\nAnswer:",
        ),
        names=("Anna", "Bill", "Bob", "Jack", "John", "London", "Tom"),
        capitalised=("I",),
    ),
    "et": Language(
        prompt=PromptWords(
            instruction="Vasta küsimusele võimalikult lühikese katkendiga tekstist.",
            may_abstain="Kui tekstis vastust ei ole, kirjuta „{no_answer}“.",
            template="Tekst: {context}\nKüsimus: {question}\nVastus:",
            no_answer="ei saa vastata",
        ),
        replies=ReplyWords(
            answer="vastus(?:eks)?",
            excerpt="katkend|tsitaat",
            copula="on|oleks|tundub",
            source="(?:antud |selle |esitatud )?teksti (?:põhjal|järgi|kohaselt)",
            courtesy="muidugi|loomulikult|kindlasti|kahjuks|vabandust",
            filler="õige(?:ks)?|lühike|lühim|täpne|lõplik|minu|teie|sinu|siin|see|seda|seega|sellele|küsimusele"
            "|tekstist|aga|kuid",
            topic=r"(kon)?tekst\w*|artik\w+|lõi[gk]\w*|katkend\w*|teave|teavet|info\w*|andme\w+|vastust?|küsimus\w*",
            unsaid="ei (sisalda|maini|mainita|ütle|öelda|anna|selgu|leidu|täpsusta|täpsustata|räägita)|puudu(b|vad)"
            "|(ei saa|ei ole võimalik|pole võimalik|võimatu)~(öelda|leida|määrata|kindlaks teha)"
            "|(ei ole|pole)~(teada|antud|piisavalt|saadaval)|teadmata",
            abstention="(ei saa|ei oska|ei ole võimalik|pole võimalik|võimatu)~vastata|vastata ei (saa|oska)"
            "|tekstis~(ei ole|pole)|(ei ole|pole)~(tekstis|mainitud|öeldud|täpsustatud|vastust)"
            "|^(ma |mina )?ei (tea|oska öelda|leia|leidnud)|vastust (ei ole|pole)",
            option="variant|variandi|valik|täht",
            approval=r"õige\w*|tõenäoli\w+|loogilisem|usutavam|valin",
            denial=r"ei|ega|pole|mitte|vale|vähem|kui|eba(?:tõenäoli|loogili)\w+",
            conjunction="aga|kuid|vaid|kui|sest",
        ),
        copa=CopaWords(
            because="sest",
            therefore="seetõttu",
            cause="Mis oli selle põhjus?",
            effect="Mis juhtus selle tagajärjel?",
            prompt="Olukord: {premise} {question}\n{choices}\n"
            "Vali tõenäolisem variant ja vasta ainult selle tähega.\nVastus:",
        ),
        names=("Eesti", "Juku", "Liis", "Mari"),
    ),
}
