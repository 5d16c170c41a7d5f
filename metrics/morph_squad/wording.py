"""The words of each language that `contains` needs to tell an answer from a mere mention."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Wording:
    """Lists are lower-case words between spaces. Patterns run on a sentence's folded words, joined by spaces."""

    negators: str = ""
    negated_verb: tuple[str, str] | None = None
    """A verb's negating prefix, and a pattern that ends the lemma of a verb."""
    affirming: str = "(?!)"
    """A pattern for phrases that only look negative."""
    declining: str = "(?!)"
    """A pattern for saying that one cannot answer."""
    committing: str = "(?!)"
    """A pattern for giving an answer after all."""
    conjunctions: str = ""
    alternatives: str = ""
    excluders: str = ""
    """Words that rule out what follows them directly."""
    trailing_excluders: str = ""
    """The same for what stands before them."""
    before_christ: str = ""
    """Words that mark a year as BC."""
    partitives: str = ""
    how_many: str = "(?!)"
    possessive: str = "(?!)"
    """A pattern for the ending that makes a name possessive, where its lemma keeps that."""
    clause_openers: str = ""
    """Words that end the reach of a negation."""
    subordinators: str = ""
    """Words that carry a negation past a comma."""
    whether: str = ""
    prepositions: tuple[str, ...] = ()
    """Groups of prepositions. Those of one group do not contradict each other."""
    postpositions: str = ""
    """Those of the prepositions that follow their noun."""
    before_and_after: str = ""
    titles: str = ""
    """Lemmas that may be left out before a name."""
    fillers: str = ""
    """Lemmas that may be left out anywhere."""
    years: str = ""
    """Lemmas that may be left out beside a year."""
    ordinals: str = ""
    """The lemmas for 1st to 20th, then 30th to 100th by tens, where CLDR has no rules for them."""


CZECH = Wording(
    negators="ne nikoli nikoliv není ani nikdy",
    negated_verb=("ne", "[aeiouyáéíýě]t|[áéíů]st|[íoů]ci"),
    affirming=r"není pochyb|bez pochyb\w*|(?:ne\w+ (?:\w+ )?)?nikdo jiný než|ne(?:mýlím|pletu)"
    r"|nemoc[ií]|nechat|nerost\w*|plus m[ií]nus",
    declining=(
        r"nevím|neznám|netuším|nevzpomínám|nepamatuji|nedisponuji"
        r"|nemám (?:\w+ ){0,4}(?:informac|údaj|přístup|dat|tuš)\w*"
        r"|(?:nemohu|nemůžu|nedokážu|nedokáži|neumím|nelze|nejsem schop\w+|není možné|nepodařilo) (?:\w+ ){0,4}"
        r"(?:určit|říci|říct|odpovědět|zodpovědět|poskytnout|uvést|potvrdit|zjistit|najít|sdělit|identifikovat)"
        r"|(?:text|odstavec|kontext) (?:\w+ ){0,2}(?:neuvádí|neobsahuje|neříká)"
        r"|(?:textu|odstavci) (?:\w+ ){0,2}(?:není|neuvádí)"
    ),
    committing=r"myslím|domnívám|tipuji|(?:ale|však|nicméně) (?:\w+ ){0,3}(?:pravděpodobně|nejspíš\w?|asi)"
    r"|odpověď (?:je|zní)",
    conjunctions="a i až",
    alternatives="nebo či anebo",
    excluders="než bez beze kromě namísto minus mínus",
    before_christ="př letopočtem kristem",
    partitives="z ze",
    how_many="kolika?",
    possessive="ův|ov(?:[aoyěui]|ou|ým|ých|ými)",
    clause_openers="ale avšak nýbrž zatímco protože",
    subordinators="že",
    whether="zda zdali jestli",
    before_and_after="před po",
    prepositions=(
        "v ve na během při za o",
        "do k ke na",
        "z ze od ode",
        "u poblíž nedaleko vedle při",
        "kolem okolo",
        "po za",
        "před přede",
        "nad přes",
        "pod",
        "mezi od v",
        "pro kvůli díky",
        "proti",
        "s",
    ),
    titles=(
        "pan paní slečna dr doktor doktorka prof profesor profesorka doc docent ing arch mgr mudr judr phdr rndr "
        "mistr sir lord lady svatý sv král královna "
        "císař císařovna princ princezna kníže vévoda hrabě papež biskup arcibiskup kardinál prezident prezidentka "
        "premiér premiérka ministr senátor senátorka generál admirál plukovník kapitán soudce "
        "město obec vesnice okres provincie řeka hora ostrov"
    ),
    fillers="se the asi přibližně zhruba",
    years="rok léta",
    ordinals=(
        "první druhý třetí čtvrtý pátý šestý sedmý osmý devátý desátý jedenáctý dvanáctý třináctý čtrnáctý patnáctý "
        "šestnáctý sedmnáctý osmnáctý devatenáctý dvacátý třicátý čtyřicátý padesátý šedesátý sedmdesátý osmdesátý "
        "devadesátý stý"
    ),
)

ESTONIAN = Wording(
    negators="ei pole polnud poleks mitte ega",
    affirming=r"mitte (?:ainult|üksnes|keegi muu kui)|(?:pole|ei ole) kahtlust|ma ei eksi|pluss miinus",
    declining=(
        r"ei tea|ei mäleta|(?:ei oska|ei saa|ei suuda|(?:pole|ei ole) võimalik) (?:\w+ ){0,4}"
        r"(?:öelda|vastata|määrata|kinnitada|leida|anda)|mul (?:pole|ei ole|puudub|puuduvad) (?:\w+ ){0,4}"
        r"(?:teave\w*|andme\w+|info\w*|aimu\w*)|(?:tekst|lõi[kg])\w* (?:\w+ ){0,2}(?:ei|pole)"
    ),
    committing=r"arvan|pakun|(?:aga|kuid) (?:\w+ ){0,3}(?:tõenäoliselt|ilmselt|vist)|vastus on",
    conjunctions="ja ning kuni",
    alternatives="või",
    excluders="ilma miinus",
    trailing_excluders="asemel",
    before_christ="ekr kristust",
    how_many="mitu|mitut|kui palju",
    clause_openers="aga kuid vaid sest",
    subordinators="et",
    whether="kas",
    before_and_after="enne pärast",
    prepositions=("pärast peale järel", "enne eel", "ajal jooksul kestel", "üle", "alla", "alates"),
    postpositions="järel eel ajal jooksul kestel",
    titles=(
        "härra hr proua pr preili dr doktor prof professor sir lord püha kuningas kuninganna keiser prints printsess "
        "vürst hertsog krahv paavst piiskop president peaminister minister senaator kindral admiral kolonel kapten"
    ),
    fillers="the umbes ligikaudu",
    years="aasta",
    ordinals=(
        "esimene teine kolmas neljas viies kuues seitsmes kaheksas üheksas kümnes üheteistkümnes kaheteistkümnes "
        "kolmeteistkümnes neljateistkümnes viieteistkümnes kuueteistkümnes seitsmeteistkümnes kaheksateistkümnes "
        "üheksateistkümnes kahekümnes kolmekümnes neljakümnes viiekümnes kuuekümnes seitsmekümnes kaheksakümnes "
        "üheksakümnes sajas"
    ),
)

ENGLISH = Wording(
    negators=(
        "not no never neither nor cannot cant isnt arent wasnt werent dont doesnt didnt hasnt havent "
        "hadnt wont wouldnt couldnt"
    ),
    affirming=r"not (?:only|until|mistaken)|wasnt until|(?:no|without) doubt|no \d+|(?:none|no one) other than"
    r"|plus minus",
    declining=(
        r"(?:i|we) (?:\w+ )?(?:do not|dont) "
        r"(?:know|recall|remember|have (?:\w+ ){0,3}(?:information|data|access|context))"
        r"|(?:(?:i|im|we) (?:\w+ )?(?:cannot|cant|can not|unable to|not able to)|cannot be|(?:not |im)possible to)"
        r" (?:\w+ ){0,2}"
        r"(?:say|tell|answer|determined?|provide|confirm|find|identify)|(?:i have|there is) no (?:idea|information)"
        r"|(?:text|passage|paragraph|context) (?:does not|doesnt)"
    ),
    committing=r"i (?:think|believe|guess)|(?:but|however) (?:\w+ ){0,3}(?:probably|likely)|answer is",
    conjunctions="and",
    alternatives="or",
    excluders="than without except instead unlike minus",
    before_christ="bc bce",
    partitives="of",
    how_many="how many",
    clause_openers="but whereas while because who which although",
    subordinators="that",
    whether="whether",
    before_and_after="before after",
    prepositions=(
        "in on at during within of for",
        "to into until through",
        "from since between of",
        "near by",
        "around about",
        "after",
        "before",
        "over above",
        "under below",
        "with by through",
        "against",
    ),
    titles=(
        "mr mrs ms miss dr doctor prof professor sir dame lord lady saint st king queen emperor empress "
        "prince princess duke count pope bishop archbishop cardinal president prime minister senator "
        "governor general admiral colonel captain judge justice river mount"
    ),
    fillers="approximately roughly",
    years="year",
)
